"""A part of a page as compressed bytes. js/src/page/content.ts reads them."""

import json
import struct
import zlib
from typing import Any

_GZIP = 31  # zlib's code for the format that browsers can decompress


def pack(part: Any, prose: bool = True) -> bytes:
    """A length, that much JSON, and the bytes that its `{"$bytes": [start, length]}` point into, gzipped.

    Only `prose` is searched for repeated strings. Positions have none, and compress as well without.
    """
    blob = bytearray()

    def stow(data: bytes) -> dict[str, list[int]]:
        blob.extend(data)
        return {"$bytes": [len(blob) - len(data), len(data)]}

    text = json.dumps(part, default=stow, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    header = text.encode(errors="replace")
    packer = zlib.compressobj(5, wbits=_GZIP, strategy=zlib.Z_DEFAULT_STRATEGY if prose else zlib.Z_RLE)
    return packer.compress(struct.pack("<I", len(header)) + header) + packer.compress(blob) + packer.flush()
