"""Request bodies that a client has compressed, as Codex does."""

import gzip
import io
import zlib
from collections.abc import Callable

import zstandard

from memtether.errors import MemTetherError, TooLarge
from memtether.server.body_limits import PROXY, Shape


class UnreadableBody(MemTetherError):
    status = 400


class UnknownEncoding(UnreadableBody):
    status = 415


def _unzstd(body: bytes, most: int) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(most)


def _gunzip(body: bytes, most: int) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most)


def _inflate(body: bytes, most: int) -> bytes:
    return zlib.decompressobj().decompress(body, most)


_DECODERS: dict[str, Callable[[bytes, int], bytes]] = {"zstd": _unzstd, "gzip": _gunzip, "deflate": _inflate}


def decoded(body: bytes, content_encoding: str) -> bytes:
    """The plain body, held to the same limits as one that came plain."""
    encoding = content_encoding.strip().lower()
    if not body or encoding in ("", "identity"):
        return body
    if encoding not in _DECODERS:
        raise UnknownEncoding(f"MemTether cannot read a body in {encoding[:40]!r}. Use {', '.join(_DECODERS)} or none.")
    try:
        plain = _DECODERS[encoding](body, PROXY.size + 1)
    except (zstandard.ZstdError, zlib.error, gzip.BadGzipFile, EOFError) as error:
        raise UnreadableBody(f"The body is not valid {encoding} ({error}). Check its Content-Encoding.") from error
    shape = Shape()
    shape.feed(plain)
    if refusal := PROXY.refusal(shape, 0):
        raise TooLarge(refusal)
    return plain
