"""A sentence embedding model in ONNX form, run on this machine. Needs the `semantic` extra."""

import json
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from memoryhub.errors import Unavailable
from memoryhub.files import storage
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_EXTERNAL_WEIGHTS = ("_data", ".data")  # a large model keeps them beside its graph
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_PROGRESS = ".progress"  # a file, since the page that shows it may be served by another process
_MAX_TOKENS = 256


class LocalModel:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        import tokenizers

        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise Unavailable(phrase("%(folder)s must hold tokenizer.json and model.onnx.", folder=folder))
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a backfill must leave the other cores to the agent
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._uses_first_token = bool(pooling.get("pooling_mode_cls_token"))
        # English vocabularies hold a few hundred characters and turn the rest into one "unknown" token.
        self.reads_chinese = self._ids("锁") != self._ids("缓")

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([self._embed_one(text) for text in texts])

    def _embed_one(self, text: str) -> np.ndarray:
        ids = np.array([self._ids(text)], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        output = self._session.run(None, inputs)[0][0]
        if output.ndim == 1:
            return output
        return output[0] if self._uses_first_token else output.mean(axis=0)

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)


@lru_cache(maxsize=2)
def load(folder: Path) -> LocalModel:
    _require_extra()
    try:
        return LocalModel(folder)
    except Unavailable:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise Unavailable(phrase("Cannot load the model: %(cause)s", cause=one_line(str(error), 300))) from error


def download(name: str, folder: Path) -> None:
    """Fetch a model from the Hugging Face hub."""
    _require_extra()
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), mininterval=1)

        def display(self, *args: Any, **options: Any) -> None:
            storage.replace(folder / _PROGRESS, f"{self.n:.0f} {self.total or 0:.0f}".encode())

        def close(self) -> None:
            self.disable = True

    def fetch(file: str) -> bool:
        try:
            hf_hub_download(name, file, local_dir=folder, tqdm_class=Progress)
        except RemoteEntryNotFoundError:
            return False
        except LocalEntryNotFoundError as error:  # a mirror's 404 lacks the header that the hub's has
            if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
                return False
            raise
        return True

    try:
        fetch(_POOLING)
        if weights := next(filter(fetch, _WEIGHTS), None):
            any(fetch(weights + ending) for ending in _EXTERNAL_WEIGHTS)
        complete = weights and fetch(_TOKENIZER)
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        cause = one_line(str(error), 300)
        raise Unavailable(phrase("Cannot download %(name)s: %(cause)s", name=name, cause=cause)) from error
    if not complete:
        raise Unavailable(
            phrase("%(name)s has no ONNX weights with a tokenizer.json. Choose another model.", name=name)
        )


def download_progress(folder: Path) -> tuple[int, int]:
    """The bytes fetched of the current file, and its size."""
    done, total = map(int, (storage.read(folder / _PROGRESS).text or "0 0").split())
    return done, total


def is_downloaded(folder: Path) -> bool:
    return (folder / _TOKENIZER).is_file()  # it is fetched last


def _require_extra() -> None:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise Unavailable(
            phrase('A local model needs the semantic extra. In the clone, run: pip install ".[semantic]"')
        )
