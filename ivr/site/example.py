"""The example sites. The package holds links to them, so each exists only once."""

import shutil
from pathlib import Path

from ivr.errors import UserError

SITE = Path(__file__).parents[1] / "example"
DEFAULT = "bank"

_OTHERS = SITE / "others"
_LEFT_BY_USE = {"data", "__pycache__", "voicemail"}


def examples() -> dict[str, Path]:
    return {
        DEFAULT: SITE,
        **{path.parent.name: path.parent for path in sorted(_OTHERS.glob("*/dialogs"))},
    }


def copy_example(target: Path, name: str = DEFAULT) -> None:
    source = examples()[name]
    tops = [path for path in source.iterdir() if path != _OTHERS and path.name not in _LEFT_BY_USE]
    files = [
        path.relative_to(source)
        for top in tops
        for path in (top, *top.glob("**/*"))
        if path.is_file()
    ]
    for file in files:
        if (target / file).exists():
            raise UserError(f"{target / file} already exists; nothing was written")
    for file in files:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, target / file)
