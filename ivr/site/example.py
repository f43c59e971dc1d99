"""The example site, which ships in the package."""

import shutil
from pathlib import Path

from ivr.errors import UserError

SITE = Path(__file__).parents[1] / "example"


def copy_example(target: Path) -> None:
    files = [path.relative_to(SITE) for folder in SITE.iterdir() for path in folder.iterdir()]
    for file in files:
        if (target / file).exists():
            raise UserError(f"{target / file} already exists; nothing was written")
    for file in files:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(SITE / file, target / file)
