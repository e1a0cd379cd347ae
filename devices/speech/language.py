"""Which words a chest report is likely to hold, and in what order: a word bigram model."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

from pocketsphinx import NGramModel, get_model_path

from devices.speech.numbers import written
from devices.speech.pronunciation import english, radiology_pronunciations
from devices.speech.text import MARKS, tokens
from protocols.speech import Vocabulary

EDGE = "|"
"""Stands for a sentence's start or end, and for any mark."""

_NUMBER, _UNIT = "#", "cm"
_NO_WORD_P = 1e-9
_ENGLISH_SHARE = 0.15
_SPHINX_LOG_BASE = 1.0001
_UNSEEN_SHARE = 0.4


class Language:
    def __init__(self, vocabulary: Vocabulary) -> None:
        own = [*vocabulary.terms, *vocabulary.examples, *vocabulary.replacements.values()]
        own += [*vocabulary.pronunciations, *vocabulary.templates.values()]
        own += [f"insert {name}. template {name}" for name in vocabulary.templates]
        pairs = {pair for line in _lines("sentences.txt") for pair in _pairs_of_pattern(line)}
        for text in own:
            pairs.update(itertools.pairwise(map(kind, [".", *tokens(text), "."])))
        self._followers: dict[str, set[str]] = defaultdict(set)
        for first, second in pairs:
            self._followers[first].add(second)
        # As in Kneser-Ney smoothing, a word is as likely as the number of words that it follows.
        listed = {*" ".join(_lines("terms.txt")).split(), *radiology_pronunciations()}
        self._contexts = Counter(second for _, second in pairs) + Counter(listed)
        forms = {form for word in self._contexts for form in _forms(word) if form in english()}
        self._contexts.update(forms - set(self._contexts))
        self._total = self._contexts.total()
        self.words = sorted(set(self._contexts) - {EDGE, _NUMBER})
        self.pairs = sorted(pair for pair in pairs if not {EDGE, _NUMBER} & set(pair))

    def knows(self, text: str) -> bool:
        return all(kind(part) in self._contexts for part in self._parts(text))

    def log_p(self, before: str, text: str) -> float:
        """The natural logarithm of the chance that `text` comes after `before`."""
        total, first = 0.0, kind(self._parts(before)[-1])
        for second in map(kind, self._parts(text)):
            total += self._log_p(first, second)
            first = second
        return total

    def _parts(self, text: str) -> list[str]:
        return [text] if text in self._contexts else text.split("-")

    def _log_p(self, first: str, second: str) -> float:
        if first == second == EDGE:
            return 0.0
        alone = self._contexts[second] / self._total
        followers = self._followers.get(first)
        seen = (second in followers) / len(followers) if followers else alone
        in_reports = (1 - _UNSEEN_SHARE) * seen + _UNSEEN_SHARE * alone
        in_english = _english_p(first, second)
        return math.log(
            (1 - _ENGLISH_SHARE) * in_reports + _ENGLISH_SHARE * in_english + _NO_WORD_P
        )


@cache
def _english_model() -> NGramModel:
    """PocketSphinx's model of everyday English, so that "fell off a ladder" is not nonsense."""
    return NGramModel.readfile(get_model_path("en-us/en-us.lm.bin"))


@lru_cache(maxsize=1 << 16)
def _english_p(first: str, second: str) -> float:
    words = [{EDGE: "</s>", _NUMBER: "two"}.get(second, second)]
    words.append({EDGE: "<s>", _NUMBER: "two"}.get(first, first))
    return float(_SPHINX_LOG_BASE ** _english_model().prob(words))


@lru_cache(maxsize=1 << 14)
def kind(text: str) -> str:
    """All marks count as one word, and so do all numbers and all units."""
    if text in MARKS or text in (EDGE, "period", "comma"):
        return EDGE
    if re.fullmatch(r"[\d.]+(%|st|nd|rd|th|[cm]m)?", text) or written([text, "cm"], 0):
        return _NUMBER
    if re.fullmatch(r"[cm]m|(centi|milli)met(er|re)s?", text):
        return _UNIT
    return "t7" if re.fullmatch(r"[ctl]\d{1,2}", text) else text


def _forms(word: str) -> list[str]:
    """Spellings that may be the word's plural, singular or other tenses."""
    stem = re.sub(r"(ed|es|ing|e|s)$", "", word)
    return [stem + ending for ending in ("", "e", "s", "es", "ed", "ing")] if len(stem) > 3 else []


def _lines(name: str) -> list[str]:
    text = (files("devices.speech") / "data" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def _pairs_of_pattern(pattern: str) -> Iterator[tuple[str, str]]:
    """Every pair of neighbours in any sentence that "a {b|c} d" stands for."""
    ends = {EDGE}
    for part in re.split(r"[{}]", pattern):
        new_ends: set[str] = set()
        for choice in part.split("|"):
            words = [kind(token) for token in tokens(choice)]
            yield from itertools.product(ends, words[:1])
            yield from itertools.pairwise(words)
            new_ends.update(words[-1:] or ends)
        ends = new_ends
