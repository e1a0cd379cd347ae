"""The labeller on model-written reports that it was not built from, against model-made labels."""

import csv

from collector.analysis.reports.content import agreement
from collector.analysis.reports.labeller import labels

CASES = {
    "Abnormal mediastinal contour": {2, 12, 27},
    "Acute fracture": {4, 19, 27},
    "Atelectasis": {1, 2, 6, 10, 11, 13, 16, 20, 23},
    "Consolidation": {2, 7, 14, 18, 24, 27},
    "Enlarged cardiac silhouette": {2, 5, 9, 22},
    "Enlarged hilum": {8, 12, 17},
    "Groundglass opacity": {18},
    "Hiatal hernia": {13},
    "High lung volume / emphysema": {8},
    "Interstitial lung disease": {17, 22},
    "Lung nodule or mass": {3, 12, 15, 21, 24, 25},
    "Pleural abnormality": {2, 5, 9, 18, 21, 25, 27},
    "Pneumothorax": {4, 11, 16},
    "Pulmonary edema": {5, 14, 23},
    "Support devices": {1, 6, 9, 10, 14, 16, 20, 21, 23},
}
"""Model-labelled: the dictations in which each label is possible or more. Other is left out."""


def test_the_labeller_agrees_with_the_labels_of_the_dictations(shared):
    pairs = []
    for case, path in enumerate(sorted((shared / "data/dictations").glob("*.sentences.csv"))):
        rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
        found = labels(". ".join(row["text"] for row in rows)) - {"Other"}
        pairs.append((found, {label for label, cases in CASES.items() if case in cases}))
    scores = agreement(pairs)
    print(scores)
    assert len(pairs) == 28
    assert min(scores["precision"], scores["recall"]) >= 0.9
