"""HTTP calls to a provider, each under one total deadline. Nothing here is metered: plugins use calls.py."""

import email.utils
import functools
import html
import json
import math
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import httpx
import nh3

from memoryhub import __version__
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line, storable
from memoryhub.text.redaction import DEFAULT_MASK, Redactor

from .failures import Cause, ModelFailure, Usage
from .protocols import NO_CREDIT, PROTOCOLS, Answer, Endpoint, Question, adapted, usage_of

REPLY_BYTES = 32 * 1024 * 1024
_REPLY_BRACKETS = 500_000  # each can cost 200 bytes once parsed
_PACKED, _ZLIB_OR_GZIP = ("gzip", "deflate"), 32 + zlib.MAX_WBITS
NO_CREDIT_PAUSE = 3600
_MAY_BE_TOO_LONG = (400, 413, 422, 500)  # llama.cpp answers 500 for a text over its batch size
_SHORTEST_TEXT = 64
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

_tls = functools.cache(httpx.create_ssl_context)


def complete(endpoint: Endpoint, question: Question, timeout: float) -> Answer:
    protocol, deadline = PROTOCOLS[endpoint.protocol], time.monotonic() + timeout
    body = protocol.body(endpoint, question)
    while True:
        response = _exchange(endpoint, protocol.chat_path, body, deadline)
        plainer = adapted(body, _complaint(endpoint, response)) if response.status_code in (400, 422) else None
        if plainer is None:
            break
        body = plainer
    with _reading(endpoint, response) as reply:
        return protocol.read(reply)


def list_models(endpoint: Endpoint, timeout: float) -> list[str]:
    response = _exchange(endpoint, PROTOCOLS[endpoint.protocol].models_path, None, time.monotonic() + timeout)
    with _reading(endpoint, response) as reply:
        return sorted({storable(model["id"])[:200] for model in reply["data"] or ()})


def embed(
    endpoint: Endpoint, model: str, texts: Sequence[str], timeout: float
) -> tuple[list[list[float]], Usage | None]:
    """A batch that is refused is split, and a text halved until it is taken. One that never is gets a zero vector."""
    if endpoint.protocol != "openai":
        raise ModelFailure(phrase("Embeddings need an OpenAI-compatible provider."), Cause.REJECTED)
    deadline, counts = time.monotonic() + timeout, []

    def vectors_of(batch: Sequence[str], *, must: bool = False) -> list[list[float]]:
        response = _exchange(endpoint, "embeddings", {"model": model, "input": list(batch)}, deadline)
        if must or response.status_code not in _MAY_BE_TOO_LONG:
            with _reading(endpoint, response) as reply:
                counts.append(usage_of((reply.get("usage") or {}).get("prompt_tokens"), 0))
                return _vectors(reply, len(batch))
        zero = [0.0] * size()
        if half := len(batch) // 2:
            return vectors_of(batch[:half]) + vectors_of(batch[half:])
        return vectors_of([batch[0][: len(batch[0]) // 2]]) if len(batch[0]) > _SHORTEST_TEXT else [zero]

    @functools.cache
    def size() -> int:
        """Raises if even one word is refused: then the texts are not at fault."""
        return len(vectors_of(["test"], must=True)[0])

    vectors = vectors_of(texts)
    return vectors, Usage(sum(each.input for each in counts if each), 0) if all(counts) else None


def _vectors(reply: Any, count: int) -> list[list[float]]:
    rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
    vectors = [[float(number) for number in row["embedding"]] for row in rows]
    sizes = {len(vector) for vector in vectors}
    if len(vectors) != count or len(sizes) != 1 or 0 in sizes or not math.isfinite(sum(map(sum, vectors))):
        raise ValueError
    return vectors


def _exchange(endpoint: Endpoint, path: str, body: dict[str, Any] | None, deadline: float) -> httpx.Response:
    """httpx times each read, not the whole, so the request runs in a thread that can be left behind."""
    result: Future[httpx.Response] = Future()

    def run() -> None:
        try:
            result.set_result(_request(endpoint, path, body, deadline))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="model-request", daemon=True).start()
    try:
        return result.result(min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
    except (TimeoutError, httpx.ReadTimeout, httpx.WriteTimeout):
        raise ModelFailure(
            phrase("The model did not answer in time. Allow it longer, or choose a faster one."), Cause.TIMEOUT
        ) from None
    except (
        httpx.HTTPError,
        httpx.InvalidURL,
        zlib.error,
        ValueError,
    ) as error:  # the last for a bad key or proxy
        cause = _without_secrets(endpoint, str(error) or type(error).__name__)
        message = phrase(
            "The connection to %(url)s failed (%(cause)s). Check the address and that it is running.",
            url=endpoint.base_url,
            cause=cause,
        )
        raise ModelFailure(message, Cause.UNREACHABLE) from None


def _request(endpoint: Endpoint, path: str, body: dict[str, Any] | None, deadline: float) -> httpx.Response:
    protocol = PROTOCOLS[endpoint.protocol]
    url = httpx.URL(protocol.url(endpoint, path))
    headers = httpx.Headers({"User-Agent": f"memoryhub/{__version__}", **protocol.headers(endpoint)})
    headers.update(endpoint.headers)
    headers["Accept-Encoding"] = "gzip"
    seconds = max(deadline - time.monotonic(), 0.001)
    with (
        # A proxy set for the internet cannot reach a model on this machine.
        httpx.Client(verify=_tls(), trust_env=url.host not in _LOOPBACK, timeout=seconds) as client,
        client.stream("GET" if body is None else "POST", url, headers=headers, json=body) as response,
    ):
        content = bytearray()
        # httpx would unpack a chunk whole, however large it turns out.
        packed = zlib.decompressobj(_ZLIB_OR_GZIP) if response.headers.get("Content-Encoding") in _PACKED else None
        for chunk in response.iter_raw():
            content += packed.decompress(chunk, REPLY_BYTES + 1 - len(content)) if packed else chunk
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(content) > REPLY_BYTES or (packed and packed.unused_data):
                break
    if len(content) > REPLY_BYTES or content.count(b"{") + content.count(b"[") > _REPLY_BRACKETS:
        raise ModelFailure(phrase("The provider's answer is too large."), Cause.INVALID)
    retry_headers = {name: value for name, value in response.headers.items() if name.startswith("retry-after")}
    return httpx.Response(response.status_code, headers=retry_headers, content=bytes(content))


@contextmanager
def _reading(endpoint: Endpoint, response: httpx.Response) -> Iterator[Any]:
    """Gives the JSON of a good response; a shape that the block cannot read is a failure like any other."""
    if not response.is_success:
        raise _rejection(endpoint, response)
    try:
        yield json.loads(response.content)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        message = phrase(
            "The answer is not in the expected format. Check the provider's protocol and address. It began: %(start)s",
            start=_complaint(endpoint, response),
        )
        raise ModelFailure(message, Cause.INVALID) from None


def _rejection(endpoint: Endpoint, response: httpx.Response) -> ModelFailure:
    status, pause = response.status_code, _retry_after(response.headers)
    if status == 402 or NO_CREDIT.search(response.content):
        advice, pause = (
            phrase("The account has no credit left, or has reached its spending limit."),
            pause or NO_CREDIT_PAUSE,
        )
    elif status in (401, 403):
        advice = phrase("Check the API key.")
    elif status == 404:
        advice = phrase("Check the model's name and the address, which often ends in /v1.")
    elif status == 429:
        advice = phrase("The provider is limiting the rate of calls.")
    elif status >= 500:
        advice = phrase("The provider has a fault or is overloaded.")
    elif status < 400:
        advice = phrase("Redirects are not followed. Give the final address.")
    else:
        advice = phrase("The provider did not accept the request.")
    message = phrase(
        "%(advice)s HTTP %(status)s: %(cause)s", advice=advice, status=status, cause=_complaint(endpoint, response)
    )
    return ModelFailure(message, Cause.REJECTED, retry_after=pause)


def _complaint(endpoint: Endpoint, response: httpx.Response) -> str:
    try:
        error = json.loads(response.content)["error"]
        text = str(error.get("message", error) if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        text = html.unescape(nh3.clean(response.text[:20_000], tags=set()))  # a proxy answers with a page
    return _without_secrets(endpoint, text)


def _without_secrets(endpoint: Endpoint, text: str) -> str:
    """Providers quote a wrong key back."""
    for secret in (endpoint.api_key, *endpoint.headers.values()):
        text = text.replace(secret, DEFAULT_MASK) if len(secret) > 3 else text
    return one_line(Redactor()(storable(text[:20_000])), 300)


def _retry_after(headers: httpx.Headers) -> float | None:
    value = headers.get("retry-after-ms") or headers.get("retry-after", "")
    try:
        seconds = float(value) / (1000 if headers.get("retry-after-ms") else 1)
    except ValueError:
        date = email.utils.parsedate_tz(value)
        seconds = email.utils.mktime_tz(date) - time.time() if date and date[0] in range(1970, 3000) else 0
    return seconds if 0 < seconds < math.inf else None
