"""Radiologists' own reports, from the Open-i collection in the outside data."""

import csv
import re


def open_i_reports(shared):
    """Each report's number and its sentences, without the numbers of a list."""
    with (shared / "data/reports/open_i.csv").open(newline="", encoding="utf-8") as table:
        for row in csv.DictReader(table):
            parts = (
                part.strip()
                for section in (row["findings"], row["impression"])
                for part in re.split(r"(?<=\.)(?:\s+|(?=[A-Z]))", section)
            )
            yield int(row["report"]), [part for part in parts if re.search("[A-Za-z]", part)]
