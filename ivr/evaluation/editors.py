"""JSON Schemas of the files that administrators write, for their editors."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ivr.dialog.schema import DialogFile
from ivr.evaluation.testfile import TestFile
from ivr.grammar.examples import ExamplesFile
from ivr.grammar.phrases import PhraseFile
from ivr.grammar.table import TableFile
from ivr.site.config import Config

KINDS: dict[str, Any] = {
    "dialog": DialogFile,
    "test": TestFile,
    "site": Config,
    "grammar": PhraseFile | TableFile | ExamplesFile,
}


class _ForEditors(GenerateJsonSchema):
    def default_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])  # defaults are not held as they are written

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(kind: str) -> dict[str, Any]:
    schema = TypeAdapter(KINDS[kind]).json_schema(schema_generator=_ForEditors)
    return {"$schema": _ForEditors.schema_dialect, **schema}
