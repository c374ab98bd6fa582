"""Bytes to text and back. No other module of the compiler knows of the byte order mark."""

from codecs import BOM_UTF8


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8 bytes as text with `\\n` line ends."""
    return with_unix_line_ends(decode_exactly(data, errors))


def decode_exactly(data: bytes, errors: str = "surrogateescape") -> str:
    """The text with its own line ends, from which `encode_like` makes the same bytes."""
    return data.decode("utf-8-sig", errors)


def encode_like(old: bytes, text: str) -> bytes:
    """The text's bytes, with a byte order mark if `old` has one."""
    return text.encode("utf-8-sig" if old.startswith(BOM_UTF8) else "utf-8", "surrogateescape")


def with_unix_line_ends(text: str) -> str:
    if "\r" in text:
        return text.replace("\r\n", "\n").replace("\r", "\n")
    return text
