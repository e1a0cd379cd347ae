import pytest
from pydantic import ValidationError

from devices.speech.engines import Heard
from devices.speech.lexicon import propose
from devices.speech.pronunciation import Pronouncer, radiology_pronunciations
from devices.speech.rescoring import Guess, Rescorer
from devices.speech.text import is_doubtful, parse, tokens
from protocols.speech import Vocabulary, Word


@pytest.fixture(scope="module")
def rescorer():
    return Rescorer(Vocabulary(terms=("Zenker",)))


def choose(rescorer, *guesses):
    return rescorer.choose(
        [Guess([Heard(text, 1.0) for text in tokens(said)], log_p) for said, log_p in guesses]
    )


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("no plural effusion", "no pleural effusion"),
        ("mild by basilar adelectasis", "mild bibasilar atelectasis"),
        ("the white lung is clear", "the right lung is clear"),
        ("a zenka diverticulum", "a zenker diverticulum"),
    ],
)
def test_words_that_only_sound_right_are_mended(rescorer, heard, meant):
    assert [word.text for word in choose(rescorer, (heard, -1))] == meant.split()


@pytest.mark.parametrize(
    "heard",
    [
        "the lungs are hypoinflated with flattening of the diaphragms",
        "the lungs are not clear",
        "the lungs are unclear",
        "the heart is abnormal in size",
        "no known pneumothorax",
        "a fifteen mm nodule",
        "the patient fell off a ladder at home",
        "gas tracks through the soft tissues",
    ],
)
def test_an_unusual_sentence_is_not_made_usual(rescorer, heard):
    assert [word.text for word in choose(rescorer, (heard, -1))] == heard.split()


def test_no_side_is_made_from_a_word_that_sounds_different(rescorer):
    assert "left" not in [word.text for word in choose(rescorer, ("the shaft lung is clear", -1))]


def test_a_word_that_a_close_rival_lacks_is_doubtful(rescorer):
    chosen = choose(rescorer, ("small left effusion", -1), ("small right effusion", -2))
    words = [Word(text=w.text, start_s=0, end_s=1, confidence=w.confidence) for w in chosen]
    assert [word.text for word in words if is_doubtful(word)] == ["left"]


def test_every_built_in_pronunciation_is_arpabet_and_a_studys_must_be():
    for word, ways in radiology_pronunciations().items():
        for way in ways:
            Vocabulary(pronunciations={word: " ".join(way)})
    with pytest.raises(ValidationError, match='"AI" in "hila"'):
        Vocabulary(pronunciations={"hila": "HH AI L AH"})


def test_any_token_has_a_pronunciation_and_the_studys_comes_first():
    pronouncer = Pronouncer(Vocabulary(pronunciations={"Hila": "hh iy1 l ah0"}))
    said = {token: " ".join(pronouncer.variants(token)[0]) for token in ("hila", "t7", "blorft")}
    assert said == {"hila": "HH IY L AH", "t7": "T IY S EH V AH N", "blorft": "B L AO R F T"}
    assert pronouncer.variants(".") == []


def test_only_steady_and_harmless_corrections_become_replacements():
    pairs = [
        *[("a sinker pouch", "a Zenker pouch")] * 2,
        *[("the left base", "the right base")] * 3,
        *[("a mass here", "a nodule here")] * 2,
        ("a mass there", "a mass there"),
        ("one boar have tear", "one Boerhaave tear"),
    ]
    reports = [(parse(before), parse(after)) for before, after in pairs]
    proposed = propose(reports, Vocabulary(terms=("Boerhaave",)))
    assert (proposed.terms, proposed.replacements) == (("zenker",), {"sinker": "zenker"})
