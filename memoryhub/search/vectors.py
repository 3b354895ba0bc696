"""Embeddings in memory, one byte for each dimension, compared with a query by brute force."""

import numpy as np

_NEAREST = 400
_FEW = 30
_USUAL_SPREAD = 0.4
_NEAR_ENOUGH = 1 / 3  # of the way from unrelated to the same
_BLOCK_ROWS = 4096


def pack(vector: np.ndarray) -> bytes:
    return np.round(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


class Vectors:
    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._keys: list[int] = []
        self._matrix = np.zeros((0, 0), dtype=np.int8)
        self._lengths = np.zeros(0, dtype=np.float32)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, key: int) -> bool:
        return key in self._rows

    def put(self, key: int, packed: bytes) -> None:
        vector = np.frombuffer(packed, dtype=np.int8)
        if self._keys and len(vector) != self._matrix.shape[1]:  # a provider changed the model behind a name
            return
        row = self._rows.setdefault(key, len(self._keys))
        if row == len(self._keys):
            self._keys.append(key)
        if row == len(self._matrix):
            self._matrix = np.resize(self._matrix, (row * 3 // 2 + 64, len(vector)))
            self._lengths = np.resize(self._lengths, len(self._matrix))
        self._matrix[row] = vector
        self._lengths[row] = np.linalg.norm(vector) or 1

    def nearest(self, query: np.ndarray) -> dict[int, float]:
        """The cosines of the nearest keys."""
        count = len(self._keys)
        if not count or len(query) != self._matrix.shape[1]:
            return {}
        query = (query / (np.linalg.norm(query) or 1)).astype(np.float32)
        blocks = np.array_split(self._matrix[:count], count // _BLOCK_ROWS + 1)
        cosines = np.concatenate([block.astype(np.float32) @ query for block in blocks]) / self._lengths[:count]
        rows = np.argpartition(-cosines, min(_NEAREST, count) - 1)[:_NEAREST]
        return {self._keys[row]: float(cosines[row]) for row in rows.tolist()}


def spread(cosines: dict[int, float], least: float) -> dict[int, float]:
    """Cosines as scores from 0 to 1. Models differ in their range, so the query's own neighbours set the scale."""
    best, floor = max(cosines.values(), default=0.0), min(cosines.values(), default=0.0)
    if len(cosines) < _FEW or best == floor:
        floor = min(floor, best - _USUAL_SPREAD)
    return {key: (cosine - floor) / (best - floor) for key, cosine in cosines.items() if cosine >= least}


def nearness(cosine: float, least: float) -> float:
    """1 where meaning alone is reason enough to interrupt an agent, which takes more than to be listed in a search."""
    return (cosine - least) / (1 - least) / _NEAR_ENOUGH
