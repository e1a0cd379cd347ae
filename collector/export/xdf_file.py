"""Writes the Extensible Data Format 1.0, which pyxdf only reads."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike, NDArray

_FILE_HEADER, _STREAM_HEADER, _SAMPLES, _CLOCK_OFFSET, _STREAM_FOOTER = 1, 2, 3, 4, 6

Block = tuple[ArrayLike, NDArray[Any] | Sequence[Sequence[str]]]
"""Times, and a row of numbers or of texts for each."""


def element(name: str, children: Mapping[str, object]) -> Element:
    made = Element(name)
    for key, value in children.items():
        SubElement(made, key).text = str(value)
    return made


class XdfWriter:
    def __init__(self, file: IO[bytes], origin_s: float = 0, date: str = "") -> None:
        """`origin_s` is taken off every time. `date` is the recording's, in ISO 8601."""
        self._file = file
        self._origin_s = origin_s
        self._streams = 0
        file.write(b"XDF:")
        header = {"version": "1.0"} | ({"datetime": date} if date else {})
        self._chunk(_FILE_HEADER, _xml(element("info", header)))

    def add_stream(self, header: Element, blocks: Iterable[Block]) -> None:
        """The times of every stream must be on one clock."""
        self._streams += 1
        stream = struct.pack("<I", self._streams)
        self._chunk(_STREAM_HEADER, stream, _xml(header))
        count, first_s, last_s = 0, 0.0, 0.0
        for times, values in blocks:
            if len(time_s := np.asarray(times, np.float64) - self._origin_s):
                self._chunk(_SAMPLES, stream, _length(len(time_s)), _samples(time_s, values))
                first_s, last_s = first_s if count else float(time_s[0]), float(time_s[-1])
                count += len(time_s)
        self._chunk(_CLOCK_OFFSET, stream, struct.pack("<dd", first_s, 0))
        footer = {"first_timestamp": first_s, "last_timestamp": last_s, "sample_count": count}
        self._chunk(_STREAM_FOOTER, stream, _xml(element("info", footer)))

    def _chunk(self, tag: int, *parts: bytes) -> None:
        self._file.writelines([_length(2 + sum(map(len, parts))), struct.pack("<H", tag), *parts])


def _length(count: int) -> bytes:
    return struct.pack("<BI", 4, count)


def _xml(root: Element) -> bytes:
    return b'<?xml version="1.0"?>' + tostring(root, "unicode").encode()


def _samples(time_s: NDArray[np.float64], values: NDArray[Any] | Sequence[Sequence[str]]) -> bytes:
    if isinstance(values, np.ndarray):
        row = ("values", values.dtype.newbyteorder("<"), values.shape[1:])
        packed = np.empty(len(time_s), [("stamp_bytes", "u1"), ("time_s", "<f8"), row])
        packed["stamp_bytes"], packed["time_s"], packed["values"] = 8, time_s, values
        return packed.tobytes()
    return b"".join(
        struct.pack("<Bd", 8, at_s) + b"".join(_length(len(t)) + t for t in map(str.encode, texts))
        for at_s, texts in zip(time_s, values, strict=True)
    )
