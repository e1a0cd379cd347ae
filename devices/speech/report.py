"""From the words that were heard to the report that was meant: marks, commands and numbers.

A mark that comes in was the engine's guess. One that the reader spoke comes in as a word.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from devices.speech.numbers import written
from devices.speech.text import HEADINGS, MARKS, SENTENCE_ENDS, SPOKEN_AS, parse, tokens
from protocols.speech import Vocabulary, Word

T = TypeVar("T")

_PARAGRAPH, _SCRATCH = "\n", "\b"
_COMMANDS = {(name,): mark for mark, name in SPOKEN_AS.items()} | {
    ("full", "stop"): ".",
    ("colon",): ":",
    ("semicolon",): ";",
    ("question", "mark"): "?",
    ("open", "parenthesis"): "(",
    ("close", "parenthesis"): ")",
    ("new", "paragraph"): _PARAGRAPH,
    ("next", "paragraph"): _PARAGRAPH,
    ("new", "line"): _PARAGRAPH,
    ("scratch", "that"): _SCRATCH,
    ("strike", "that"): _SCRATCH,
}
_TEMPLATE_CUES = ("insert", "template")
_PAUSE_S = 0.35


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_HESITATIONS = _set("uh um er erm hmm ahem")
_ARTICLES = _set("a an the")
_BEFORE_A_SPAN_OF_TIME = _ARTICLES | _set(
    "postoperative perioperative neonatal newborn postpartum menstrual intervening latency short "
    "brief extended prolonged"
)
_LENGTHS_OF_TIME = _set("time hour day week month year this that same long")
_BEFORE_THE_ORGAN = _ARTICLES | _set(
    "of with in and or transverse ascending descending sigmoid left right distended dilated "
    "interposed gas-filled air-filled filled proximal distal known metastatic"
)
_AFTER_THE_ORGAN = _set("cancer carcinoma interposition is was and appears lies cutoff")
_BEFORE_A_CATHETER = _ARTICLES | _set("no of with this any")
_AFTER_A_CATHETER = _set("is has in tip placement ends terminates projects was")
_CANNOT_END = _ARTICLES | _set("and or of with without are no than but")
_AFTER_A_NOUN = _set(
    "is are was were of on in to from with and or that which may could suggest suggests suggesting "
    "suggestive consistent compatible concerning suspicious include discussed communicated as"
)


def compose(heard: Sequence[Word], vocabulary: Vocabulary) -> list[Word]:
    """The report. `heard` is the whole dictation so far, as a command can reach across pauses."""
    words = _without_guesses_inside(_without_hesitations(heard), vocabulary)
    words = list(_numbers_written(list(_replaced(words, vocabulary))))
    templates = _templates(vocabulary)
    texts = [word.text for word in words]
    report = _Report(reader_punctuates=any(_spoken_stop(words, at) for at in range(len(words))))
    at = 0
    while at < len(words):
        word, length = words[at], 1
        if template := _match(texts, at, templates):
            text, length = template
            report.insert(parse(text), word.start_s)
        elif (command := _match(texts, at, _COMMANDS)) and not _is_plain_word(words, at):
            action, length = command
            report.obey(action)
        elif word.text in MARKS:
            report.guess(word.text)
        elif report.is_between_sentences() and _is_heading(words, at):
            report.add_heading(word)
        else:
            report.add(word)
        at += length
    return report.words


class _Report:
    def __init__(self, reader_punctuates: bool) -> None:
        self.words: list[Word] = []
        self._reader_punctuates = reader_punctuates
        self._new_paragraph = False
        self._sentence_starts = [0]
        """Where "scratch that" goes back to. Guessed stops count here even when not written."""

    def is_between_sentences(self) -> bool:
        if not self.words or self._new_paragraph:
            return True
        return self._sentence_starts[-1] == len(self.words) and not self.words[-1].heading

    def add(self, word: Word) -> None:
        if self._new_paragraph and self.words:
            word = word.model_copy(update={"new_paragraph": True})
        self.words.append(word)
        self._new_paragraph = False

    def add_heading(self, word: Word) -> None:
        self._new_paragraph = True
        self.add(word.model_copy(update={"heading": True}))
        self._end_sentence()

    def insert(self, template: Sequence[Word], at_s: float) -> None:
        self._end_sentence()
        for word in template:
            self._new_paragraph |= word.heading
            self.add(word.model_copy(update={"start_s": at_s, "end_s": at_s, "source": "template"}))
        self._end_sentence()

    def obey(self, action: str) -> None:
        if action == _PARAGRAPH:
            self._new_paragraph = True
            self._end_sentence()
        elif action == _SCRATCH:
            if self._sentence_starts[-1] == len(self.words) and self.words:
                self._sentence_starts.pop()
            start = self._sentence_starts[-1]
            self._new_paragraph |= any(word.new_paragraph for word in self.words[start:])
            del self.words[start:]
        else:
            self._mark(action)

    def guess(self, mark: str) -> None:
        if not self.words or (mark != "/" and self.words[-1].text in _CANNOT_END):
            return
        if mark == "/" or not self._reader_punctuates:
            self._mark(mark)
        elif mark in SENTENCE_ENDS:
            self._end_sentence()

    def _mark(self, mark: str) -> None:
        last = self.words[-1] if self.words else None
        if last is None or last.heading or (last.text in MARKS - {")"} and mark != "("):
            return
        self.words.append(Word(text=mark, start_s=last.end_s, end_s=last.end_s))
        if self._sentence_starts[-1] == len(self.words) - 1:
            self._sentence_starts.pop()  # the mark belongs to the sentence before it
        if mark in SENTENCE_ENDS:
            self._end_sentence()

    def _end_sentence(self) -> None:
        if self._sentence_starts[-1] < len(self.words):
            self._sentence_starts.append(len(self.words))


def _match(
    texts: Sequence[str], at: int, table: Mapping[tuple[str, ...], T]
) -> tuple[T, int] | None:
    """The value and the length of the longest key that starts here."""
    keys = [key for key in table if key[0] == texts[at] and tuple(texts[at : at + len(key)]) == key]
    return (table[key], len(key)) if (key := max(keys, key=len, default=())) else None


def _said(text: str) -> tuple[str, ...]:
    return tuple(token for token in tokens(text) if token not in MARKS)


def _templates(vocabulary: Vocabulary) -> dict[tuple[str, ...], str]:
    return {
        (cue, *_said(spelling)): text
        for name, text in vocabulary.templates.items()
        for spelling in (name, name.replace("_", " ").replace("-", " "))
        for cue in _TEMPLATE_CUES
    }


def _without_hesitations(heard: Sequence[Word]) -> list[Word]:
    """Nor the marks that an engine puts after them."""
    return [
        word
        for at, word in enumerate(heard)
        if word.text not in _HESITATIONS
        and not (word.text in MARKS and at and heard[at - 1].text in _HESITATIONS)
    ]


def _without_guesses_inside(heard: Sequence[Word], vocabulary: Vocabulary) -> list[Word]:
    """Drops guessed marks that part a command or a measurement, or stand before a spoken mark."""
    phrases = [*_COMMANDS, *_templates(vocabulary), *map(_said, vocabulary.replacements)]
    pairs = {phrase[at : at + 2] for phrase in phrases for at in range(len(phrase) - 1)}
    kept = []
    for at, word in enumerate(heard):
        if word.text in MARKS and 0 < at < len(heard) - 1:
            around = heard[at - 1].text, heard[at + 1].text
            is_unit = around[1].startswith(("cm", "mm", "centimet", "millimet"))
            if around in pairs or is_unit or around[1] in SPOKEN_AS.values():
                continue
        kept.append(word)
    return kept


def _merged(text: str, words: Sequence[Word]) -> Word:
    confidence = min(word.confidence for word in words)
    return Word(text=text, start_s=words[0].start_s, end_s=words[-1].end_s, confidence=confidence)


def _replaced(words: Sequence[Word], vocabulary: Vocabulary) -> Iterator[Word]:
    table = {_said(heard): tokens(meant) for heard, meant in vocabulary.replacements.items()}
    texts, at = [word.text for word in words], 0
    while at < len(words):
        if not (found := _match(texts, at, table)):
            yield words[at]
            at += 1
            continue
        meant, old = found[0], words[at : at + found[1]]
        if len(meant) == len(old):
            yield from (_merged(text, [word]) for text, word in zip(meant, old, strict=True))
        else:
            whole = _merged("", old)
            letters = sum(len(text) for text in meant if text not in MARKS)
            start_s, letter_s = whole.start_s, (whole.end_s - whole.start_s) / max(letters, 1)
            for text in meant:
                end_s = start_s + letter_s * len(text) * (text not in MARKS)
                yield whole.model_copy(update={"text": text, "start_s": start_s, "end_s": end_s})
                start_s = end_s
        at += found[1]


def _numbers_written(words: Sequence[Word]) -> Iterator[Word]:
    texts, at = [word.text for word in words], 0
    while at < len(words):
        text, stop = written(texts, at) or (texts[at], at + 1)
        yield words[at] if text == texts[at] else _merged(text, words[at:stop])
        at = stop


def _neighbour(words: Sequence[Word], at: int, step: int) -> str:
    """The word just before or after, unless a pause lies between."""
    if not 0 <= at + step < len(words):
        return ""
    first, second = words[min(at, at + step)], words[max(at, at + step)]
    return words[at + step].text if second.start_s - first.end_s < _PAUSE_S else ""


def _is_plain_word(words: Sequence[Word], at: int) -> bool:
    """Tells "a period of time", the colon and "a new line" from the commands that sound alike."""
    text, before, after = words[at].text, _neighbour(words, at, -1), _neighbour(words, at, 1)
    if text == "period":
        # "Stable over a two year period period" has the word and then the mark.
        is_a_length = before.rpartition("-")[2] in _LENGTHS_OF_TIME
        earlier = {word.text for word in words[max(at - 4, 0) : at]}
        is_during = bool(earlier & {"over", "during", "within"}) and "last" not in earlier
        return (
            before in _BEFORE_A_SPAN_OF_TIME
            or after == "of"
            or (is_a_length and (after == "period" or (is_during and before != "time")))
        )
    if text == "colon":
        return before not in HEADINGS and (
            before in _BEFORE_THE_ORGAN or after in _AFTER_THE_ORGAN or after in ("period", "comma")
        )
    if text == "new" and words[at + 1].text == "line":
        return before in _BEFORE_A_CATHETER or _neighbour(words, at + 1, 1) in _AFTER_A_CATHETER
    return text in ("comma", "slash") and before in _ARTICLES


def _spoken_stop(words: Sequence[Word], at: int) -> bool:
    text = words[at].text
    if text == "full":
        return _neighbour(words, at, 1) == "stop"
    return text == "period" and not _is_plain_word(words, at)


def _is_heading(words: Sequence[Word], at: int) -> bool:
    """Tells "Findings: the lungs" from "Findings are those of" and "Comparison is made"."""
    text, after = words[at].text, _neighbour(words, at, 1)
    if text not in HEADINGS:
        return False
    if after in ("colon", ":", ","):
        return True
    return after not in _AFTER_A_NOUN and (text in ("findings", "impression") or after in ("", "."))
