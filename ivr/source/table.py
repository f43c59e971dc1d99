"""Reads CSV as spreadsheets save it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from ivr.errors import Place, Problem, SourceError
from ivr.source.text import Text, read_text

Row = dict[str, Text]

_DELIMITERS = ",;\t"
_HEADER_WITHIN = 20  # rows; a title may stand above it


def column_key(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def read_table(path: Path, *wanted: Sequence[str]) -> list[Row]:
    """The rows under the first row that has every column of one of the `wanted` sets.

    Those columns are keyed as `wanted` spells them, and the others as the file does.
    """
    text = read_text(path).replace("\0", "")  # fixed-width exports pad with these
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        try:
            for _, cells in zip(range(_HEADER_WITHIN), reader, strict=False):
                if header := _header(cells, wanted, Place(path, reader.line_num)):
                    rows = (_row(header, row, Place(path, reader.line_num)) for row in reader)
                    return [row for row in rows if any(row.values())]
        except csv.Error as error:
            raise SourceError(Problem(Place(path, reader.line_num), str(error))) from None
    names = " or ".join(", ".join(map(repr, dict.fromkeys(columns))) for columns in wanted)
    raise SourceError(Problem(Place(path), f"no header row with the columns {names}"))


def _header(cells: list[str], wanted: Sequence[Sequence[str]], place: Place) -> list[str] | None:
    keys = [column_key(cell) for cell in cells]
    for columns in wanted:
        spelled = {column_key(column): column for column in columns}
        if spelled.keys() <= set(keys):
            if twice := next((key for key in keys if key and keys.count(key) > 1), None):
                raise SourceError(Problem(place, f"two columns are named {twice!r}"))
            return [spelled.get(key, cell.strip()) for key, cell in zip(keys, cells, strict=True)]
    return None


def _row(header: list[str], cells: list[str], place: Place) -> Row:
    if any(cell.strip() for cell in cells[len(header) :]):
        message = "this row has more cells than the header; put quotes around text with commas"
        raise SourceError(Problem(place, message))
    cells += [""] * (len(header) - len(cells))
    pairs = zip(header, cells, strict=False)
    return {name: Text(" ".join(cell.split()), place) for name, cell in pairs if name}
