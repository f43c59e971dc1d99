"""Times `ivr check` on the examples, on large dialogs and on files that it must refuse."""

import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ivr.site.example import examples

_RUNS = 3


def _large(states: int, *, misspelt: bool = False) -> str:
    lines = [
        "always: [{phrases: [start over], key: 0, goto: s0}]",
        "defaults: {failed: s0}",
        "states:",
    ]
    for n in range(0, states, 2):
        onward = f"{'z' if misspelt else 's'}{(n + 2) % states}"
        lines += [
            f"  s{n}:",
            f"    ask: This is menu {n}. Sales or support?",
            "    choices:",
            f"      - {{phrases: ['[the] sales team', buying], key: 1, goto: s{n + 1}}}",
            f"      - {{phrases: [support, help with {n}], key: 2, goto: {onward}}}",
            f"  s{n + 1}:",
            f"    ask: Number {n}, for {{{{ call.from | digits }}}}?",
            "    grammar: digits?length=4",
            f"    save: v{n}",
            f"    goto: [{{if: v{n} > {n}, goto: {onward}}}, {{goto: s0}}]",
        ]
    return "\n".join(lines)


def _files() -> dict[str, str]:
    saying = "states: {{a: {{say: '{}', hangup: true}}}}".format
    aliases = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(30))
    return {
        "200_states": _large(200),
        "2000_states": _large(2000),
        "2000_states_all_misspelt": _large(2000, misspelt=True),
        "20000_states": _large(20_000),
        "alias_bomb": "\n".join(["a0: &a0 x", *aliases]),
        "endless_include": "states: {a: {dialog: endless_include.yaml}}",
        "runaway_template": saying("{{ 9 ** 9 ** 9 }}"),
    }


def _time(name: str, path: Path) -> None:
    walls_s, before = [], resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    for _ in range(_RUNS):
        began_s = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "ivr", "check", path], capture_output=True)
        walls_s.append(time.perf_counter() - began_s)
    cpu_s = (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before) / _RUNS
    print(
        f"{name:26} {median(walls_s):6.2f} s  {cpu_s:6.2f} s CPU  exit {done.returncode}",
        flush=True,
    )


def main() -> None:
    for name, site in examples().items():
        _time(name, site)
    with TemporaryDirectory() as folder:
        for name, text in _files().items():
            path = Path(folder, f"{name}.yaml")
            path.write_text(text)
            _time(name, path)


if __name__ == "__main__":
    main()
