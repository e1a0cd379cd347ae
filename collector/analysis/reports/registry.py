"""Every comparison of reports by name.

Each function takes the candidates' texts and, for each, a list of references, and gives `Scores`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from collector.analysis.measure import Measure
from collector.analysis.reports import content, wording
from collector.analysis.reports.scores import References, Scores

REPORT: dict[str, Measure[Callable[[Sequence[str], References], Scores]]] = {
    "bleu": Measure(wording.bleu, "Precision of phrases of one to four words", "similarity"),
    "rouge_l": Measure(wording.rouge_l, "Longest common subsequence of words", "similarity"),
    "meteor": Measure(wording.meteor, "Shared words and stems, and their order", "similarity"),
    "cider_d": Measure(wording.cider_d, "Shared phrases, weighted by rarity", "similarity"),
    "label_f1": Measure(content.label_f1, "Agreement of the labels mentioned", "similarity"),
    "mirqi": Measure(content.mirqi, "Agreement of findings, denials and attributes", "similarity"),
}
