"""From the words that were heard to the report that was meant."""

from __future__ import annotations

from collections.abc import Sequence

from protocols.speech import Vocabulary, Word

SPOKEN_AS = {".": "period", ",": "comma", "/": "slash"}


def compose(heard: Sequence[Word], vocabulary: Vocabulary) -> list[Word]:
    marks = {name: mark for mark, name in SPOKEN_AS.items()}
    words: list[Word] = []
    for word in heard:
        mark = marks.get(word.text, word.text)
        if mark not in SPOKEN_AS:
            words.append(word)
        elif words and words[-1].text not in SPOKEN_AS:
            words.append(Word(text=mark, start_s=words[-1].end_s, end_s=words[-1].end_s))
    return words
