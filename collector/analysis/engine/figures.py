"""Charts, in one style."""

from __future__ import annotations

import contextlib
import math
import textwrap
import warnings
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collector.analysis.engine.contract import Row
from collector.analysis.engine.pictures import simulated_notice

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
MOST_BARS = 60
_PANELS_ACROSS = 4
_FEWEST_PLACES = 3


@contextlib.contextmanager
def drawn(
    path: Path, title: str, simulated: Collection[str], panels: int, bars: int
) -> Iterator[list[Axes]]:
    across, down = min(panels, _PANELS_ACROSS), math.ceil(panels / _PANELS_ACROSS)
    height = down * max(3.2, 1.2 + 0.24 * min(bars, MOST_BARS)) + 0.6
    style = {
        "text.parse_math": False,  # users' text stays text
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": f"cycler(color={COLOURS})",
        "axes.titlesize": "medium",
        "legend.frameon": False,
    }
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((3.5 + 4 * across, height), dpi=110, layout="constrained")
        figure.suptitle(textwrap.fill(title, 35 + 40 * across))
        if simulated:
            figure.supxlabel(simulated_notice(simulated), color=COLOURS[1], weight="bold")
        yield [figure.add_subplot(down, across, at + 1) for at in range(panels)]
        figure.savefig(path, metadata={"Description": simulated_notice(simulated)})


def bar_chart(
    axes: Axes,
    rows: Sequence[Row],
    label: str,
    value: str = "mean",
    error: str = "se",
    series: str = "",
    title: str = "",
) -> None:
    """A bar for each row, grouped by `label` and coloured by `series`."""
    labels = list(dict.fromkeys(row[label] for row in rows))
    kinds = list(dict.fromkeys(row.get(series, "") for row in rows))
    if len(labels) > MOST_BARS:
        labels, title = labels[:MOST_BARS], f"{title} (the first {MOST_BARS})"
    for at, kind in enumerate(kinds):
        own = [row for row in rows if row.get(series, "") == kind and row[label] in labels]
        places = [labels.index(row[label]) + 0.8 * ((at + 0.5) / len(kinds) - 0.5) for row in own]
        errors = np.nan_to_num([row.get(error, 0) for row in own])
        values = [row[value] for row in own]
        axes.barh(places, np.nan_to_num(values), 0.8 / len(kinds), xerr=errors, label=str(kind))
        for place in np.compress(np.isnan(values), places):
            axes.text(0, place, " no value", va="center", color="grey", size="x-small")
    axes.set_yticks(range(len(labels)), [str(text)[:40] for text in labels])
    margin = 0.5 + max(0, _FEWEST_PLACES - len(labels)) / 2
    axes.set_ylim(len(labels) - 1 + margin, -margin)
    axes.set_xlabel(title or value)
    if len(kinds) > 1:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize="small")
