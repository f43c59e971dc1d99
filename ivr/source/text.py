"""Text that remembers where it was typed."""

from pathlib import Path
from typing import Any, Self

from pydantic_core import core_schema

from ivr.errors import Place, Problem, SourceError, UserError

MAX_FILE_BYTES = 20_000_000


class Text(str):
    place: Place

    def __new__(cls, value: str, place: Place) -> Self:
        text = super().__new__(cls, value)
        text.place = place
        return text

    def error(self, message: str) -> SourceError:
        return SourceError(Problem(self.place, message))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        def keep(value: Any, check: core_schema.ValidatorFunctionWrapHandler) -> Any:
            check(value)
            return value  # pydantic's own result is a plain str

        return core_schema.no_info_wrap_validator_function(keep, core_schema.str_schema())


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    return content


def read_text(path: Path) -> str:
    content = read_bytes(path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(path, content[: error.start].count(b"\n") + 1)
        raise SourceError(Problem(place, "not UTF-8 text; save the file as UTF-8")) from None
