"""Comparisons of reports beside pycocoevalcap, on 300 simulated cases and on 3,000."""

from __future__ import annotations

from functools import partial

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from benchmarks.side_by_side import print_header, print_row
from collector.analysis.reports.registry import REPORT
from tests.support.reports import for_coco, simulated_cases


def main() -> None:
    coco = for_coco(*simulated_cases(300))  # The same reports, with no punctuation.
    peers = {
        "bleu": partial(Bleu(4).compute_score, *coco, verbose=0),
        "rouge_l": partial(Rouge().compute_score, *coco),
        "cider_d": partial(Cider().compute_score, *coco),
    }
    usual, larger = simulated_cases(300, join=". "), simulated_cases(3000, join=". ")
    print_header()
    for name, measure in REPORT.items():
        print_row(
            name,
            partial(measure.function, *usual),
            partial(measure.function, *larger),
            {"pycocoevalcap": peers[name]} if name in peers else {},
        )


if __name__ == "__main__":
    main()
