"""Draws what a higher or lower threshold would cost."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ivr.errors import UserError
from ivr.evaluation.scoring import Score
from ivr.grammar.answer import ACCEPT, SURE


def plot_thresholds(score: Score, title: str, path: Path) -> None:
    thresholds = [step / 100 for step in range(99)]
    _, wrong, rejected, let_in = zip(*map(score.shares, thresholds), strict=True)
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(thresholds, rejected, label="rejected, so asked again")
    axes.plot(thresholds, wrong, label="accepted with the wrong value")
    if score.outside:
        axes.plot(thresholds, let_in, label="outside the grammar, but accepted")
    for threshold, name in (ACCEPT, "accepted"), (SURE, "not confirmed"):
        axes.axvline(threshold, color="grey", linestyle=":")
        axes.annotate(f" {name} →", (threshold, 0.96), xycoords=("data", "axes fraction"), va="top")
    axes.set(title=title, xlabel="confidence threshold", xlim=(0, 1), ylim=(0, 0.3))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend(loc="center left")
    try:
        figure.savefig(path)
    except ValueError:
        raise UserError(f"{path}: a plot's name ends in .png, .svg or .pdf") from None
