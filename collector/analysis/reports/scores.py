"""What every comparison of reports takes and gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from collector.analysis.measure import Undefined
from protocols.errors import UserError

References = Sequence[Sequence[str]]
"""For each candidate report, one or more reports of the same case."""


class Scores(NamedTuple):
    overall: dict[str, float]
    each: list[dict[str, float]]
    """For each candidate."""

    @classmethod
    def averaged(cls, each: list[dict[str, float]]) -> Scores:
        return cls({name: sum(one[name] for one in each) / len(each) for name in each[0]}, each)


def check_cases(candidates: Sequence[str], references: References) -> None:
    if isinstance(candidates, str) or any(isinstance(case, str) for case in references):
        raise UserError("Give a list of candidate reports, and a list of references for each.")
    if len(candidates) != len(references):
        raise UserError(
            f"There are {len(candidates)} candidate reports, and references for {len(references)}."
        )
    if not candidates or not all(references):
        raise Undefined("A comparison needs one or more reports, each with a reference.")


def f_score(precision: float, recall: float, beta: float = 1.0) -> float:
    if not precision or not recall:
        return 0.0
    return (1 + beta**2) * precision * recall / (recall + beta**2 * precision)
