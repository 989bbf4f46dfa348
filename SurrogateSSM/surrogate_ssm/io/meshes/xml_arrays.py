"""The data arrays of VTK's XML files: text or binary, inline or appended, compressed or not."""

import lzma
import re
import zlib
from base64 import b64decode
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
from numpy.typing import NDArray
from vtkmodules.vtkIOCore import vtkLZ4DataCompressor

from surrogate_ssm.io.meshes.vtk_messages import caught_messages
from surrogate_ssm.limits import MOST_MESH_BYTES

DAMAGE = (ValueError, LookupError, OverflowError, ParseError, zlib.error, lzma.LZMAError)
"""What reading a damaged file raises."""

_BITS = (8, 16, 32, 64)
_TYPES = {
    f"{kind}{bits}": f"{kind[0].lower()}{bits // 8}" for kind in ("Int", "UInt") for bits in _BITS
}
_TYPES |= {"Float32": "f4", "Float64": "f8", "String": "u1"}
_ORDERS = {"LittleEndian": "<", "BigEndian": ">"}
_STREAMS: dict[str, Any] = {
    "vtkZLibDataCompressor": zlib.decompressobj,
    "vtkLZMADataCompressor": lzma.LZMADecompressor,
}
_LZ4_RATIO = 255  # at best


class XmlArrays:
    """A file's elements, under ``root``, and the values that they stand for."""

    def __init__(self, content: bytes) -> None:
        markup, self._appended = content, b""
        # Raw appended data is not XML.
        if start := re.search(rb"(<AppendedData[^>]*>)\s*_", content):
            end = content.rindex(b"</AppendedData>")
            markup = content[: start.end(1)] + content[end:]
            self._appended = content[start.end() : end]
        self.root = fromstring(markup)
        self._order = _ORDERS[self.root.get("byte_order", "LittleEndian")]
        self._size = np.dtype(self._order + _TYPES[self.root.get("header_type", "UInt32")])

    def values(self, array: Element) -> NDArray[Any]:
        """An array's numbers end to end; for strings, their bytes."""
        kind = np.dtype(self._order + _TYPES[array.attrib["type"]])
        text = " ".join([array.text or "", *(child.tail or "" for child in array)])
        if array.attrib["format"] == "ascii":
            return np.array(text.split(), kind)
        inline = array.attrib["format"] == "binary"
        stored = _decoded(text.encode()) if inline else self._at(int(array.attrib["offset"]))
        return np.frombuffer(self._unpacked(stored), kind)

    def _at(self, start: int) -> bytes:
        offsets = (int(each.attrib["offset"]) for each in self.root.iterfind(".//*[@offset]"))
        stored = self._appended[start : min((at for at in offsets if at > start), default=None)]
        is_raw = self.root.find("AppendedData[@encoding='raw']") is not None
        return stored if is_raw else _decoded(stored)

    def _unpacked(self, stored: bytes) -> bytes:
        """Data follows its length; or blocks follow their number, two full sizes and lengths."""
        width, count = self._size.itemsize, int(np.frombuffer(stored, self._size, 1)[0])
        if not (compressor := self.root.get("compressor")):
            return stored[width : width + count]
        _, usual, last, *lengths = np.frombuffer(stored, self._size, 3 + count).tolist()
        if usual * (count - 1) + last > MOST_MESH_BYTES:
            raise ValueError("the blocks are too large")
        position, blocks = (3 + count) * width, []
        for number, length in enumerate(lengths, 1):
            size = last if number == count and last else usual
            blocks.append(_expanded(compressor, stored[position : position + length], size))
            position += length
        return b"".join(blocks)


def _decoded(text: bytes) -> bytes:
    """An array's header may be encoded, and so padded, apart from its data."""
    return b"".join(map(b64decode, re.findall(rb"[^=]+=*", text)))


def _expanded(compressor: str, block: bytes, size: int) -> bytes:
    if compressor == "vtkLZ4DataCompressor":
        return _expanded_lz4(block, min(size, _LZ4_RATIO * len(block)))
    stream = _STREAMS[compressor]()
    data: bytes = stream.decompress(block, size + 1)
    if not stream.eof:
        raise ValueError("a block is cut short")
    return data


def _expanded_lz4(block: bytes, size: int) -> bytes:
    """A block of so many bytes in the one compression of VTK's that Python lacks."""
    data = bytearray(size)
    with caught_messages() as messages:
        vtkLZ4DataCompressor().Uncompress(block, len(block), data, size)
    if messages.GetOutput():
        raise ValueError("a block is damaged")
    return bytes(data)
