"""The first run: downloads the models, and converts and checks the acoustic one."""

import shutil
from functools import partial
from pathlib import Path

from filelock import FileLock
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from ivr.errors import UserError
from ivr.models import parakeet
from ivr.models.acoustic import AcousticModel
from ivr.models.catalog import ACOUSTIC, VOICE, Model
from ivr.models.download import fetch
from ivr.models.filterbank import log_mel, normalize
from ivr.models.graph import write_probe
from ivr.models.synthesizer import Synthesizer

_CHECK_SENTENCE = "please call me back about my account before the end of the week"
_CONVERTED_BYTES = 650_000_000


def install(folders: dict[Model, Path]) -> None:
    """Fills each folder that is missing. Safe to interrupt, and to run twice at once."""
    root = next(iter(folders.values())).parent
    root.mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    with FileLock(root / ".lock"):
        missing = {
            model: folder.with_name(f"{folder.name}.partial")
            for model, folder in folders.items()
            if not folder.is_dir()
        }
        if not missing:
            return
        _announce(missing, root, console)
        with Progress(*columns, TimeRemainingColumn(), console=console) as progress:
            for model, staging in missing.items():
                _download(model, staging, progress)
                if model is ACOUSTIC:
                    _convert(staging, folders[VOICE], progress)
                staging.rename(folders[model])


def _announce(missing: dict[Model, Path], root: Path, console: Console) -> None:
    wanted = {folder / d.name: d.size for model, folder in missing.items() for d in model.downloads}
    size = sum(wanted.values()) - sum(path.stat().st_size for path in wanted if path.exists())
    room = size + (_CONVERTED_BYTES if ACOUSTIC in missing else 0)
    if shutil.disk_usage(root).free < room:
        raise UserError(
            f"the models need {room / 1e6:,.0f} MB free in {root}; IVR_CACHE names another folder"
        )
    console.print(f"Fetching {size / 1e6:,.0f} MB of models into {root}. This happens once.")


def _download(model: Model, staging: Path, progress: Progress) -> None:
    def show(task: TaskID, done: int, size: int) -> None:
        progress.update(task, completed=done + size)

    staging.mkdir(exist_ok=True)
    task = progress.add_task(model.repository, total=sum(file.size for file in model.downloads))
    done = 0
    for file in model.downloads:
        fetch(model, file, staging, partial(show, task, done))
        done += file.size


def _convert(staging: Path, voice: Path, progress: Progress) -> None:
    task = progress.add_task("converting to int8", total=parakeet.LAYERS + 1)
    checkpoint = staging / "model.safetensors"
    parakeet.convert(checkpoint, staging / "model.onnx", partial(progress.advance, task))
    write_probe(staging / "probe.onnx")

    synthesizer, model = Synthesizer(voice), AcousticModel(staging)
    features = log_mel(synthesizer.speak(_CHECK_SENTENCE), synthesizer.rate_hz)
    heard = model.transcribe(model.score(normalize(features)))
    if heard != _CHECK_SENTENCE:
        raise UserError(f"the converted model is wrong on this CPU: its check heard {heard!r}")
    checkpoint.unlink()
    progress.advance(task)
