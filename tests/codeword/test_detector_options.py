"""The options of `Detector.load` that determine what is detected."""

import pytest

from codeword import Detector, InputError
from tests.support.posts import CODED_TEXT, LITERAL_TEXT

WEAPON_TEXT = "he keeps a loaded nine in the holster under his jacket"


def find_flagged_terms(texts, **options):
    flags_by_text = Detector.load(device="cpu", **options).scan(texts)
    return [[flag.term for flag in flags] for flags in flags_by_text]


def test_scalar_threshold_applies_to_all_categories():
    assert find_flagged_terms([LITERAL_TEXT, "at nine"], threshold=0) == [["ice"], ["nine"]]


def test_threshold_mapping_overrides_one_category():
    assert find_flagged_terms([CODED_TEXT, WEAPON_TEXT], threshold={"drug": 1}) == [[], ["nine"]]


def test_categories_option_restricts_flags():
    assert find_flagged_terms([CODED_TEXT, WEAPON_TEXT], categories=["Weapon"]) == [[], ["nine"]]


def test_phrase_of_excluded_category_suppresses_nested_term():
    assert find_flagged_terms(["a blow job", "a blow"], categories=["drug"], threshold=0) == [
        [],
        ["blow"],
    ]


def test_allowed_phrase_suppresses_only_nested_terms():
    texts = ["Ice-Cream, then ice", "get off the grass"]
    allow = ["ice cream", "off the grass"]
    assert find_flagged_terms(texts, allow=allow, threshold=0) == [["ice"], ["get off"]]


def test_plain_names_are_flagged_only_if_enabled_and_in_their_category_sense():
    texts = ["he was arrested with heroin and a rifle", "I read it in a fashion magazine"]
    assert find_flagged_terms(texts) == [[], []]
    assert find_flagged_terms(texts, plain_names=True) == [["heroin", "rifle"], []]


def test_extra_lexicon_is_merged_with_bundled_lexicon(write_file):
    extra_lexicon = write_file("additions.csv", "term,category\nzorb,drug\n")
    assert find_flagged_terms(["zorb or ice"], extra_lexicons=[extra_lexicon], threshold=0) == [
        ["zorb", "ice"]
    ]


def test_lexicon_fingerprint_differs_by_options(detector):
    option_sets = [{"allow": ["ice cream"]}, {"categories": ["drug"]}, {"plain_names": True}]
    fingerprints = {Detector.load(**options).lexicon.fingerprint for options in option_sets}
    assert len(fingerprints | {detector.lexicon.fingerprint}) == 4


@pytest.mark.parametrize("options", [{"categories": ["drugs"]}, {"threshold": {"drugs": 0.5}}])
def test_load_rejects_unknown_category(options):
    with pytest.raises(InputError, match="did you mean 'drug'"):
        Detector.load(**options)


@pytest.mark.parametrize("name", ["extra_lexicons", "categories", "allow"])
def test_reload_rejects_string_for_list_option(detector, name):
    with pytest.raises(TypeError, match=f"{name} must be a list, got the str 'drug'"):
        detector.reload(**{name: "drug"})
