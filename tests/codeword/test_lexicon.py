import pytest

from codeword import InputError
from codeword.inference.identity_terms import IDENTITY_TERMS
from codeword.io.lexicon_file import load_lexicon
from codeword.lexicon import Sense

CATEGORIES = {"drug": ["cocaine", "crack-cocaine"], "weapon": ["pistol"]}
LEXICON_CSV = (
    "term,category,meanings\nrock,drug,cocaine;crack-cocaine\npiece,weapon,\npiece,drug,\n"
)


def test_from_entries_combines_senses_of_repeated_term(write_file):
    entries = load_lexicon(write_file("l.csv", LEXICON_CSV), CATEGORIES).entries
    assert entries["rock"].senses == {Sense("drug", "cocaine"), Sense("drug", "crack-cocaine")}
    assert entries["piece"].senses == {Sense("drug", None), Sense("weapon", None)}


def test_fingerprint_depends_on_content_but_not_layout(write_file):
    spreadsheet_tsv = "\ufeffMy list\r\n\r\nCategory\tTerm\tMeanings\r\nDrug\tPiece\t\r\n\t\t\r\n"
    spreadsheet_tsv += "weapon\tpiece\r\ndrug\tROCK\tCrack Cocaine; cocaine\r\n"
    original, other_layout, other_content = (
        load_lexicon(write_file("l.csv", content), CATEGORIES).fingerprint
        for content in (LEXICON_CSV, spreadsheet_tsv, LEXICON_CSV + "snow,drug,\n")
    )
    assert original == other_layout != other_content


@pytest.mark.parametrize("content", ["", "term,category\n"])
def test_empty_lexicon_is_valid_only_as_extra_lexicon(write_file, detector, content):
    empty = write_file("l.csv", content)
    assert detector.reload(extra_lexicons=[empty]).lexicon == detector.lexicon
    with pytest.raises(InputError, match="has no terms"):
        detector.reload(lexicon=empty)


def test_merge_overrides_meanings_only_in_overlay_categories(write_file):
    base = load_lexicon(write_file("base.csv", LEXICON_CSV), CATEGORIES)
    overlay = load_lexicon(
        write_file("overlay.csv", "term,category,meanings\npiece,drug,cocaine\n"), CATEGORIES
    )
    entries = base.merge(overlay).entries
    assert entries["piece"].senses == {Sense("drug", "cocaine"), Sense("weapon", None)}
    assert entries["rock"] == base.entries["rock"]


def test_bundled_lexicon_has_1500_terms_across_all_categories(detector):
    entries = detector.lexicon.entries.values()
    assert len(entries) >= 1500
    categories = {sense.category for entry in entries for sense in entry.senses}
    assert categories == {"drug", "weapon", "sexuality"}


def test_bundled_lexicon_excludes_identity_terms(detector):
    assert not set(IDENTITY_TERMS) & set(detector.lexicon.entries)


@pytest.mark.slow
def test_bundled_lexicon_terms_all_match_themselves(detector):
    terms = [entry.term for entry in detector.lexicon.entries.values()]
    flags_per_text = detector.scan(terms, include_literal=True)
    assert [[flag.term for flag in flags] for flags in flags_per_text] == [[term] for term in terms]
