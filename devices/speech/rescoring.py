"""Chooses among an engine's guesses at a phrase, and mends words that it does not know.

A general recogniser writes "plural" and "by basilar". Each run of words is compared by sound with
the vocabulary, and the likeliest sentence wins: engine's score + language's − difference in sound.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from devices.speech.engines import Heard
from devices.speech.language import EDGE, Language
from devices.speech.pronunciation import Phones, Pronouncer, english
from devices.speech.text import MARKS, is_critical
from protocols.speech import VOWELS, Vocabulary

Texts = tuple[str, ...]

_LANGUAGE_WEIGHT = 0.5
_WORD_CREDIT = 2.0  # offsets what any word costs, or short sentences would always win
_LONGEST_RUN = 4
_STRANGE = 0.4  # the most confidence that a word outside the vocabulary has
_KINDRED = 0.5  # the distance between two sounds that are easily confused
_PERIOD_REACH = 2.5
_MENDED = 0.8  # the most confidence that a mended word has
_ALIKE = ("P B", "T D", "K G", "F V TH", "S Z", "SH ZH CH JH", "M N NG", "DH D TH", "L W R ER")
_FAINT = frozenset({"AH", "IH", "HH", "Y", "R", "T", "D"})
_OPPOSITE_PREFIXES = ("hyper", "hypo", "in", "de", "un", "non", "a", "ab", "ex", "dis")


class _Trust(NamedTuple):
    """How readily a run of words is taken to be something else."""

    cost: float
    cost_per_sound: float
    reach: float
    """The share of its sounds that may differ."""
    shortlist: int


_IN_REPORTS = _Trust(cost=2.0, cost_per_sound=4.0, reach=0.1, shortlist=6)
_IN_ENGLISH = _Trust(cost=1.0, cost_per_sound=3.0, reach=0.3, shortlist=20)
_NO_WORD = _Trust(cost=0.0, cost_per_sound=2.0, reach=0.4, shortlist=30)


@dataclass(frozen=True)
class Guess:
    words: Sequence[Heard]
    log_p: float


@dataclass(frozen=True)
class _Path:
    score: float
    words: tuple[Heard, ...]


class Rescorer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._language = Language(vocabulary)
        self._pronouncer = Pronouncer(vocabulary)
        words = [
            word for word in (*self._language.words, "period", "comma") if not _has_digit(word)
        ]
        ways = {word: self._pronouncer.variants(word) for word in words}
        self._entries: list[tuple[Texts, Phones]] = [
            ((word,), phones) for word in words for phones in ways[word]
        ]
        self._entries += [
            (pair, ways[pair[0]][0] + ways[pair[1]][0])
            for pair in self._language.pairs
            if all(ways.get(word) for word in pair)
        ]
        self._outlines = [_outline(phones) for _, phones in self._entries]
        self._alike = lru_cache(maxsize=4096)(self._find_alike)

    def choose(self, guesses: Sequence[Guess]) -> list[Heard]:
        """The best sentence. A word's confidence falls as far as good rivals lack that word."""
        paths = [self._mended(guess) for guess in guesses]
        best = max(paths, key=lambda path: path.score)
        texts = [word.text for word in best.words]
        shares = np.array([math.exp(path.score - best.score) for path in paths])
        agreement = np.zeros(len(texts))
        for path, share in zip(paths, shares / shares.sum(), strict=True):
            rival = [word.text for word in path.words]
            for block in Indel.opcodes(texts, rival).as_matching_blocks():
                agreement[block.a : block.a + block.size] += share
        return [
            Heard(word.text, min(word.confidence, float(agreed), self._most_confidence(word.text)))
            for word, agreed in zip(best.words, agreement, strict=True)
        ]

    def _most_confidence(self, text: str) -> float:
        return 1.0 if self._language.knows(text) else _STRANGE

    def _mended(self, guess: Guess) -> _Path:
        words = guess.words
        # For each place in the guess, the best way there that ends in each word.
        best: list[dict[str, _Path]] = [{} for _ in range(len(words) + 1)]
        best[0][EDGE] = _Path(guess.log_p, ())
        last_word = max((at for at, word in enumerate(words) if word.text not in MARKS), default=0)
        for start, word in enumerate(words):
            steps: list[tuple[int, tuple[Heard, ...], float]] = [(start + 1, (word,), 0.0)]
            for stop in range(start + 1, min(start + _LONGEST_RUN, len(words)) + 1):
                run = tuple(heard.text for heard in words[start:stop])
                steps += [(stop, mended, cost) for mended, cost in self._alike(run)]
            if start == last_word and self._could_be_period(word.text):
                steps.append((start + 1, (Heard("period", _MENDED),), _IN_ENGLISH.cost))
            for stop, added, cost in steps:
                texts = [heard.text for heard in added]
                for last, path in best[start].items():
                    fit = sum(map(self._language.log_p, [last, *texts], texts))
                    said = sum(text not in MARKS for text in texts)
                    score = path.score + _LANGUAGE_WEIGHT * (fit + _WORD_CREDIT * said) - cost
                    rival = best[stop].get(texts[-1])
                    if rival is None or score > rival.score:
                        best[stop][texts[-1]] = _Path(score, path.words + added)
        ends = [
            _Path(path.score + _LANGUAGE_WEIGHT * self._language.log_p(last, EDGE), path.words)
            for last, path in best[-1].items()
        ]
        return max(ends, key=lambda path: path.score)

    def _could_be_period(self, text: str) -> bool:
        """Readers mumble it, and Whisper does not expect it: "carrier", "perior"."""
        (period, *_), ways = map(self._pronouncer.variants, ("period", text))
        is_near = any(_distance(way, period) <= _PERIOD_REACH for way in ways)
        return is_near and not self._language.knows(text)

    def _find_alike(self, run: Texts) -> list[tuple[tuple[Heard, ...], float]]:
        """Words of the vocabulary that sound like this run, with what it costs to believe so."""
        ways = [self._pronouncer.variants(text) for text in run]
        if not all(ways) or any(text in MARKS or _has_digit(text) for text in run):
            return []
        phones = sum((variants[0] for variants in ways), ())
        strange = [text for text in run if not self._language.knows(text)]
        if not strange:
            trust = _IN_REPORTS
        else:
            trust = _IN_ENGLISH if all(text in english() for text in strange) else _NO_WORD
        found: dict[Texts, float] = {}
        for _, _, index in process.extract(
            _outline(phones), self._outlines, scorer=Levenshtein.distance, limit=trust.shortlist
        ):
            texts, sounds = self._entries[index]
            if texts == run or (len(texts) > 1 and (texts[0] == run[0] or texts[-1] == run[-1])):
                continue
            distance = _distance(phones, sounds)
            # A word at the run's edge that adds nothing to the likeness would just be swallowed.
            without_edge = (phones[len(ways[0][0]) :], phones[: -len(ways[-1][0])])
            if distance > trust.reach * len(phones) + 0.3 or (
                len(run) > 1 and any(_distance(rest, sounds) < distance for rest in without_edge)
            ):
                continue
            if _keeps_meaning(run, texts, distance):
                found[texts] = min(distance, found.get(texts, math.inf))
        return [
            (
                tuple(
                    Heard(text, _MENDED * math.exp(-3 * distance / len(phones))) for text in texts
                ),
                trust.cost + trust.cost_per_sound * distance,
            )
            for texts, distance in found.items()
        ]


def _has_digit(text: str) -> bool:
    return any(character.isdigit() for character in text)


def _keeps_meaning(run: Texts, texts: Texts, distance: float) -> bool:
    """What is usual in reports is no reason to add or drop a side or a "no", or reverse a word."""
    lost = [text for text in run if is_critical(text) and text not in texts]
    if lost and (distance > 1 or (len(run) <= len(texts) and distance > 0)):
        return False
    if distance > _KINDRED and any(is_critical(text) and text not in run for text in texts):
        return False
    stems = [
        {text.removeprefix(prefix) for text in side for prefix in ("", *_OPPOSITE_PREFIXES)}
        for side in (set(run) - set(texts), set(texts) - set(run))
    ]
    return len(run) > len(texts) or not any(len(stem) > 3 for stem in stems[0] & stems[1])


def _outline(phones: Phones) -> str:
    """Sounds as letters, with vowels and kindred consonants alike, for a quick first search."""
    return "".join(_letter(phone) for phone in phones) + "".join(
        phone[0] for phone in phones if phone not in VOWELS.split()
    )


@lru_cache(maxsize=64)
def _letter(phone: str) -> str:
    groups = [group.split() for group in (VOWELS, *_ALIKE)]
    return next((chr(97 + at) for at, group in enumerate(groups) if phone in group), phone[0])


@lru_cache(maxsize=2048)
def _swap_cost(first: str, second: str) -> float:
    if first == second:
        return 0.0
    if {first, second} <= set(VOWELS.split()):
        return 0.3 if {first, second} & _FAINT else 0.5
    return _KINDRED if any({first, second} <= set(group.split()) for group in _ALIKE) else 1.0


def _distance(first: Phones, second: Phones) -> float:
    """Edit distance, in which faint and kindred sounds count for less."""

    def gaps(phones: Phones) -> list[float]:
        return [
            0.1 if at and phone == phones[at - 1] else 0.6 if phone in _FAINT else 0.9
            for at, phone in enumerate(phones)
        ]

    second_gaps = gaps(second)
    row = [0.0, *np.cumsum(second_gaps).tolist()]
    for phone, gap in zip(first, gaps(first), strict=True):
        above, row = row, [row[0] + gap]
        for at, other in enumerate(second):
            swapped = above[at] + _swap_cost(phone, other)
            row.append(min(swapped, above[at + 1] + gap, row[at] + second_gaps[at]))
    return float(row[-1])
