"""Gives times to a report that the reader has edited."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from rapidfuzz.distance import Indel

from devices.speech.alignment import Aligner, Slot, Span
from devices.speech.report import SPOKEN_AS
from devices.speech.sound import RATE_HZ, Pcm, from_pcm, resampled
from devices.speech.text import MARKS, as_text, parse
from protocols.speech import Vocabulary, Word

_CONTEXT_WORDS = 2
_MARGIN_S = 0.05
_OPEN_END_S = 10.0
_LONGEST_SOUND_S = 120.0
_LEFT_OUT_CHANCE = 1e-8


def retime(
    words: Sequence[Word],
    edited_text: str,
    sound: Pcm,
    sample_rate_hz: float,
    vocabulary: Vocabulary,
) -> list[Word]:
    """The edited report. Untouched words are as they were; the rest are found in the sound."""
    if edited_text == as_text(words):
        return list(words)
    edited = parse(edited_text)
    timer = _Timer(words, sound, sample_rate_hz, vocabulary)
    result: list[Word] = []
    for old, new, same in changes(words, edited):
        if same:
            result += [
                words[was].model_copy(
                    update={"new_paragraph": now.new_paragraph, "heading": now.heading}
                )
                for was, now in zip(old, edited[new.start : new.stop], strict=True)
            ]
        elif new:
            result += timer.time(old, edited[new.start : new.stop])
    return _in_order(result)


def changes(before: Sequence[Word], after: Sequence[Word]) -> list[tuple[range, range, bool]]:
    """Both reports, cut into runs that are the same in each and runs that differ."""
    steps = Indel.opcodes([word.text for word in before], [word.text for word in after])
    runs = []
    for same, group in itertools.groupby(steps, lambda step: step.tag == "equal"):
        run = list(group)
        old = range(run[0].src_start, run[-1].src_end)
        runs.append((old, range(run[0].dest_start, run[-1].dest_end), same))
    return runs


class _Timer:
    def __init__(
        self, words: Sequence[Word], sound: Pcm, sample_rate_hz: float, vocabulary: Vocabulary
    ) -> None:
        self._words = words
        self._sound = sound
        self._rate_hz = sample_rate_hz
        self._aligner = Aligner(vocabulary)

    def time(self, old: range, new: Sequence[Word]) -> list[Word]:
        spoken = [index for index, word in enumerate(self._words) if word.end_s > word.start_s]
        before = [self._words[index] for index in spoken if index < old.start][-_CONTEXT_WORDS:]
        after = [self._words[index] for index in spoken if index >= old.stop][:_CONTEXT_WORDS]
        start_s = before[0].start_s if before else 0.0
        end_s = after[-1].end_s if after else len(self._sound) / self._rate_hz
        slots = [Slot(word.text) for word in [*before, *new, *after]]
        piece = self._sound[round(start_s * self._rate_hz) : round(end_s * self._rate_hz)]
        spans = self._aligner.align(slots, resampled(from_pcm(piece), self._rate_hz, RATE_HZ))
        spans = spans or self._aligner.spread(slots, (0, end_s - start_s))
        return [
            word.model_copy(
                update={
                    "start_s": start_s + (span or (0, 0))[0],
                    "end_s": start_s + (span or (0, 0))[1],
                    "source": "corrected",
                }
            )
            for word, span in zip(new, spans[len(before) :], strict=False)
        ]


def _in_order(words: list[Word]) -> list[Word]:
    for index, word in enumerate(words):
        if word.text in MARKS and word.source == "corrected":
            at_s = words[index - 1].end_s if index else 0.0
            words[index] = word.model_copy(update={"start_s": at_s, "end_s": at_s})
    return words
