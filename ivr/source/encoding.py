"""Reads the text files that other programs save."""

from pathlib import Path

from charset_normalizer import from_bytes

from ivr.errors import Place, Problem, SourceError
from ivr.source.text import read_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # those that Windows programs write for English


def read_text(path: Path) -> str:
    text = from_bytes(read_bytes(path), cp_isolation=_ENCODINGS, threshold=9).best()
    if text is None:
        raise SourceError(Problem(Place(path), "not a text file; save it as UTF-8"))
    return str(text)
