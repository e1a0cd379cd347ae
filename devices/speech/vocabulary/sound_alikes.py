"""Finds the listed words that some words may have been, without changing what they mean."""

from __future__ import annotations

from devices.speech.text import NEGATIONS, SIDES, is_critical
from devices.speech.vocabulary.likeness import SoundIndex, unlikeness
from devices.speech.vocabulary.pronunciation import Phones, Pronouncer
from devices.speech.vocabulary.terms import Terms

Texts = tuple[str, ...]

REACH = 0.5
"""Words with this much `unlikeness` are never taken for each other."""

_SHORTLIST = 6
_OPPOSITE_PREFIXES = (
    "hyper hypo in im ir de un non non- a an ab ad ex dis intra extra inter micro macro pre post "
    "ante antero retro supra infra sub dextro levo endo exo"
)


class SoundAlikes:
    def __init__(self, terms: Terms, pronouncer: Pronouncer) -> None:
        self._terms = terms
        self._pronouncer = pronouncer
        words = sorted(word for word in self._terms.words if not is_critical(word))
        ways = {word: self._pronouncer.variants(word) for word in words}
        entries: list[tuple[Texts, Phones]] = [((w,), way) for w in words for way in ways[w]]
        entries += [
            (pair, ways[pair[0]][0] + ways[pair[1]][0])
            for pair in sorted(self._terms.pairs)
            if all(ways.get(word) for word in pair)
        ]
        self._sounds = {word: ways[word][0] for word in words if ways[word]}
        self._followers: dict[str, list[str]] = {}
        self._leaders: dict[str, list[str]] = {}
        for first, second in self._terms.pairs:
            if first in self._sounds and second in self._sounds:
                self._followers.setdefault(first, []).append(second)
                self._leaders.setdefault(second, []).append(first)
        self._index = SoundIndex(entries)

    def of(self, before: str, run: Texts, after: str) -> list[tuple[Texts, float]]:
        """What the vocabulary has that sounds like a run of words, and how unlike it each is."""
        ways = [self._pronouncer.variants(text) for text in run]
        if not all(ways):
            return []
        phones = sum((variants[0] for variants in ways), ())
        found: dict[Texts, float] = {}
        near = self._index.near(phones, REACH, _SHORTLIST)
        # A word that would make a term with a neighbour is tried even if others sound closer.
        partners = {*self._followers.get(before, ()), *self._leaders.get(after, ())}
        in_terms = [((word,), unlikeness(phones, self._sounds[word])) for word in sorted(partners)]
        near += sorted(in_terms, key=lambda each: each[1])[:2]
        barred_from = REACH
        for meant, distance in near:
            if (
                distance >= REACH
                or meant[0] == run[0]
                or meant[-1] == run[-1]
                or _reverses(run, meant)
            ):
                continue
            if len(meant) >= len(run) and any(word in self._terms.words for word in run):
                continue
            sounds = sum((self._sounds[text] for text in meant), ())
            # A word at the edge that adds nothing to the likeness would just be swallowed.
            rests = (phones[len(ways[0][0]) :], phones[: -len(ways[-1][0])]) if run[1:] else ()
            if any(unlikeness(rest, sounds) <= distance for rest in rests):
                continue
            # So would the "no" of "nonumothorax", and "mofocal" may have been "no focal".
            fuller = (self._pronouncer.variants(word)[0] + sounds for word in NEGATIONS | SIDES)
            hides_a_no = meant[0].startswith("non") and not run[0].startswith("non")
            if hides_a_no or any(unlikeness(phones, other) < distance for other in fuller):
                barred_from = min(barred_from, distance)
            found.setdefault(meant, distance)
        return [(meant, distance) for meant, distance in found.items() if distance < barred_from]


def _reverses(run: Texts, meant: Texts) -> bool:
    """Whether they differ by a prefix that turns a meaning round, as "hypo" and "hyper" do."""

    def stems(texts: Texts) -> dict[str, str]:
        return {
            text.removeprefix(prefix): prefix.rstrip("-")
            for text in texts
            for prefix in ("", *_OPPOSITE_PREFIXES.split())
            if text.startswith(prefix) and len(text) > len(prefix) + 3
        }

    old, new = stems(run), stems(meant)
    return any(old[stem] != new[stem] for stem in old.keys() & new.keys())
