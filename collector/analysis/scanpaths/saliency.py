"""How well a saliency map, of any size, predicts a scanpath's fixations on the field."""

from __future__ import annotations

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from collector.analysis.measure import Undefined
from collector.analysis.scanpaths.maps import (
    EPSILON,
    as_map,
    gaussians,
    moments,
    same_shape,
    with_total,
)
from collector.analysis.scanpaths.scanpath import Scanpath, Settings
from protocols.geometry import Floats

Counts = NDArray[np.int64]


def normalised_scanpath_saliency(path: Scanpath, saliency: ArrayLike, settings: Settings) -> float:
    """The mean z-score of the map at the fixations (Peters et al. 2005)."""
    cells = as_map(saliency)
    mean, variance, _, _ = moments(cells, cells)
    return float(cells.take(_fixated(path, cells, settings)).mean() - mean) / math.sqrt(variance)


def saliency_percentile(path: Scanpath, saliency: ArrayLike, settings: Settings) -> float:
    """The mean percentage of cells less salient than a fixation's (Peters and Itti 2008)."""
    cells = as_map(saliency)
    below, _ = _ranks(cells.take(_fixated(path, cells, settings)), cells)
    return float(100 * below.mean() / cells.size)


def auc(
    path: Scanpath, saliency: ArrayLike, settings: Settings, negatives: Scanpath | None = None
) -> float:
    """The area under the ROC curve of fixations against all cells (Bylinskii et al. 2018).

    This is what AUC-Borji estimates by sampling. With fixations from other images as the
    `negatives`, it is the shuffled AUC (Zhang et al. 2008).
    """
    cells = as_map(saliency)
    others = cells if negatives is None else cells.take(_fixated(negatives, cells, settings))
    below, equal = _ranks(cells.take(_fixated(path, cells, settings)), others)
    return float((below + equal / 2).mean() / others.size)


def auc_judd(path: Scanpath, saliency: ArrayLike, settings: Settings) -> float:
    """The ROC area against unfixated cells, thresholded at each fixation (Judd et al. 2009)."""
    cells = as_map(saliency)
    fixated = _fixated(path, cells, settings)
    values = np.sort(cells.take(fixated))
    distinct = np.sort(cells.take(np.unique(fixated)))
    if len(distinct) == cells.size:
        raise Undefined(f"{path.name}: every cell of the map is fixated. Use a finer map.")
    thresholds = np.unique(values)[::-1]
    hits = 1 - np.searchsorted(values, thresholds) / len(values)
    unfixated_below = _ranks(thresholds, cells)[0] - np.searchsorted(distinct, thresholds)
    false_alarms = 1 - unfixated_below / (cells.size - len(distinct))
    return float(np.trapezoid(np.r_[0, hits, 1], np.r_[0, false_alarms, 1]))


def information_gain_bits(
    path: Scanpath, saliency: ArrayLike, settings: Settings, baseline: ArrayLike | None = None
) -> float:
    """Bits a fixation that the map gains over a baseline (Kümmerer et al. 2014).

    With no `baseline`, it is a centred Gaussian whose σ is a quarter of the field on each axis.
    """
    if baseline is None:
        down, across = (gaussians(np.array([0.5]), 0.25, 1, n) for n in as_map(saliency).shape)
        baseline = down.T * across
    model, prior = (
        np.log2(EPSILON + cells.take(_fixated(path, cells, settings)) / total).mean()
        for cells, total in map(with_total, same_shape(saliency, baseline))
    )
    return float(model - prior)


def _fixated(path: Scanpath, cells: Floats, settings: Settings) -> Counts:
    """The flat index of each fixation's cell."""
    x, y = path.inside(settings, at_least=1).xy_px.T
    rows, columns = cells.shape
    row = (y * rows / settings.height_px).astype(np.int64)
    return np.asarray(row * columns + (x * columns / settings.width_px).astype(np.int64))


def _ranks(values: Floats, cells: Floats) -> tuple[Counts, Counts]:
    """How many cells lie below each value, and how many equal it."""
    levels, level_of = np.unique(values, return_inverse=True)
    edges = np.r_[np.finfo(float).min, levels, np.inf]
    between, equal, missing = _histogram(edges, cells.ravel())
    if missing or not np.isfinite(levels).all():
        raise Undefined("This measure needs a map with no missing value.")
    return np.cumsum(between)[level_of], equal[1:][level_of]


@njit(cache=True)
def _histogram(edges: Floats, cells: Floats) -> tuple[Counts, Counts, bool]:
    """Cells from each edge up to the next, cells on each edge, and whether any is not finite."""
    between, equal = np.zeros(len(edges), np.int64), np.zeros(len(edges), np.int64)
    at = low = 0
    while at < len(cells):
        value = cells[at]
        if not math.isfinite(value):
            return between, equal, True
        low, high = 0, len(edges) - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if edges[middle] <= value else (low, middle)
        # Maps are smooth, so the next cells mostly fall between the same edges.
        first, floor, ceiling, ties = at, edges[low], edges[high], 0
        while at < len(cells) and floor <= cells[at] < ceiling:
            ties += cells[at] == floor
            at += 1
        between[low] += at - first
        equal[low] += ties
    return between, equal, False
