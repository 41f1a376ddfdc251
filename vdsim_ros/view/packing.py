"""A drawing as text for a report: JSON and its columns of numbers, compressed together."""

import base64
import json
import zlib
from typing import Any

import numpy as np

# Times and places are whole steps from one sample to the next, which are exact and compress well.
_STEPS = {"t": 1e6, "x": 1e4, "y": 1e4}


def pack(drawing: dict[str, Any]) -> str:
    """Base 64 of a zlib stream: JSON, a zero byte, and the columns. `unpack` in run.js reverses it.

    Each column's bytes are stored plane by plane, and equal columns are stored once.
    """
    offsets: dict[bytes, int] = {}
    size = 0

    def refer(key: str, item: Any) -> Any:
        nonlocal size
        if isinstance(item, dict):
            return {name: refer(name, value) for name, value in item.items()}
        if isinstance(item, list):
            return [refer(key, value) for value in item]
        if not isinstance(item, np.ndarray):
            return item
        steps = _STEPS.get(key)
        column = np.diff(np.round(item * steps), prepend=0) if steps else item
        column = column.astype("<f8" if steps else "<f4")
        data = column.view(np.uint8).reshape(len(item), column.itemsize).T.tobytes()
        if data not in offsets:
            offsets[data], size = size, size + len(data)
        return {"offset": offsets[data], "count": len(item), "steps": steps}

    text = json.dumps(refer("", drawing), separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(b"".join([text.encode(), b"\0", *offsets]))).decode()
