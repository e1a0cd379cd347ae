"""What a transcript got wrong: words, whole passages, and findings that nobody spoke of."""

from __future__ import annotations

import runpy
from collections.abc import Mapping
from pathlib import Path

import jiwer

from benchmarks.speech.spoken_reports import SHARED
from devices.speech.text import is_critical

_PASSAGE_WORDS = 3


def scores(transcripts: Mapping[Path, str]) -> tuple[str, list[str]]:
    """A table's cell, and each error. The key is a sound file, whose text lies beside it.

    A passage is lost where three or more words go missing in a row. A side, negation or number is
    changed where an error adds or drops one.
    """
    normalised = runpy.run_path(str(SHARED / "tools/score_words.py"))["normalised"]
    spoken = [path.with_suffix(".txt").read_text(encoding="utf-8") for path in transcripts]
    score = jiwer.process_words(
        [*map(normalised, spoken)], [*map(normalised, transcripts.values())]
    )
    errors = [
        (
            said[chunk.ref_start_idx : chunk.ref_end_idx],
            heard[chunk.hyp_start_idx : chunk.hyp_end_idx],
        )
        for said, heard, chunks in zip(
            score.references, score.hypotheses, score.alignments, strict=True
        )
        for chunk in chunks
        if chunk.type != "equal"
    ]
    lost = sum(len(said) - len(heard) >= _PASSAGE_WORDS for said, heard in errors)
    changed = sum(any(map(is_critical, {*said} ^ {*heard})) for said, heard in errors)
    words = sum(map(len, score.references))
    cell = f"{score.wer:.1%} of {words}; {lost} lost; {changed} changed"
    return cell, [f"{' '.join(said) or '-'} > {' '.join(heard) or '-'}" for said, heard in errors]
