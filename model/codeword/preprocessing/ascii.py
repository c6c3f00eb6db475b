"""Fast byte-level operations on the ASCII characters of a text."""

from collections.abc import Callable

_ASCII_BYTES = bytes(range(128))


def create_ascii_translator(replacements: dict[str, str]) -> Callable[[str], str]:
    """Return a function that maps each ASCII character in a key of `replacements` to the value.

    It translates UTF-8 bytes, which is much faster than `str.translate`.
    """
    targets = "".join(target * len(sources) for sources, target in replacements.items())
    table = bytes.maketrans("".join(replacements).encode(), targets.encode())
    return lambda text: (
        text.encode(errors="surrogatepass").translate(table).decode(errors="surrogatepass")
    )


def extract_non_ascii(text: str) -> str:
    """Return the non-ASCII characters of `text`, a much shorter input for a slow regex."""
    encoded = text.encode(errors="surrogatepass")
    return encoded.translate(None, _ASCII_BYTES).decode(errors="surrogatepass")
