"""Learns from readers' corrections what a study's vocabulary lacks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from protocols.speech import Vocabulary, Word


def propose(
    reports: Iterable[tuple[Sequence[Word], Sequence[Word]]], vocabulary: Vocabulary
) -> Vocabulary:
    typed = {word.text for _, after in reports for word in after if word.source == "corrected"}
    return Vocabulary(terms=tuple(sorted(typed - set(vocabulary.terms))))
