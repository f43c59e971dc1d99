"""Finds a dialog and the files that it names."""

from pathlib import Path

from ivr.audio.files import read_audio
from ivr.dialog.compiler import compile_dialog
from ivr.dialog.model import Dialog
from ivr.errors import UserError, unknown
from ivr.grammar.loader import GrammarLoader
from ivr.source.document import load_yaml


def find_dialog(path: Path) -> Path:
    """`path` if it is a file, or else the one dialog of the site there."""
    if not path.is_dir():
        return path
    found = sorted(p for p in path.glob("dialogs/*.y*ml") if ".test" not in p.suffixes)
    if not found:
        raise UserError(f"no dialog in {path / 'dialogs'}; `ivr init DIR` writes a site")
    if len(found) > 1:
        raise UserError(f"name one of these dialogs: {', '.join(map(str, found))}")
    return found[0]


def load_dialog(path: Path) -> Dialog:
    def find_audio(name: str) -> Path:
        folders = _folders(path, "audio_prompts")
        for folder in folders:
            if (folder / name).is_file():
                read_audio(folder / name)  # so that a bad file is reported at its line
                return folder / name
        files = [file.name for folder in folders for file in folder.glob("*.*")]
        raise UserError(unknown("recording", name, files))

    grammars = GrammarLoader(_folders(path, "grammars"))
    return compile_dialog(load_yaml(path), grammars.load, find_audio)


def _folders(dialog: Path, kind: str) -> list[Path]:
    """Beside the dialog, then in the site's folder for that kind of file."""
    folder = dialog.parent
    if folder.resolve().name != "dialogs":
        return [folder, folder / kind]
    return [folder, (folder.parent if folder.name == "dialogs" else folder / "..") / kind]
