import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeword import Detector, InputError, ignore_progress
from codeword.discovery import corpus, discover
from codeword.discovery.ngrams import extract_terms
from codeword.matching.matcher import to_term_key
from tests.support.synthetic_posts import (
    BACKGROUND_NOUNS,
    DRUG_TEMPLATES,
    generate_background_posts,
    generate_forum,
    generate_posts,
)


@pytest.fixture(scope="module")
def detector():
    return Detector.load(plain_names=True, device="cpu")


def discover_terms(detector, posts):
    return [suggestion.term for suggestion in discover(detector, posts).suggestions]


@pytest.mark.slow
def test_discover_ranks_injected_word_and_phrase_first_with_examples(detector):
    posts = [post.replace("pencil", "Pencil") for post in generate_forum("pencil", "duct tape")]

    suggestions, post_count = discover(detector, posts)

    assert post_count == len(posts)
    assert {suggestion.term for suggestion in suggestions[:2]} == {"pencil", "duct tape"}
    assert not {"duct", "tape", "heroin", *BACKGROUND_NOUNS} & {
        suggestion.term for suggestion in suggestions
    }
    pencil = next(suggestion for suggestion in suggestions if suggestion.term == "pencil")
    assert pencil.category == "drug"
    assert pencil.meaning in detector.categories["drug"]
    assert pencil.count == len({post for post in posts if "Pencil" in post})
    assert ["Pencil" in example for example in pencil.examples] == [True] * 3


@pytest.mark.slow
def test_discover_finds_code_word_without_seed_terms(detector):
    templates = [template for template in DRUG_TEMPLATES if "xanax" not in template]
    posts = generate_background_posts() + generate_posts(["pencil"], templates, 60)
    assert discover_terms(detector, posts)[0] == "pencil"


@pytest.mark.parametrize(
    "posts",
    [
        pytest.param(generate_background_posts(), marks=pytest.mark.slow),
        [],
        [""],
        ["?!"] * 9,
        ["a a a a a"],
    ],
)
def test_discover_suggests_nothing_for_background_or_empty_posts(detector, posts):
    assert discover_terms(detector, posts) == []


@pytest.mark.slow
def test_discover_counts_duplicate_posts_once(detector):
    posts = generate_background_posts() + ["smoked some pencil and got high"] * 500
    assert discover_terms(detector, posts) == []


@pytest.mark.slow
def test_discover_excludes_known_and_allowed_terms(detector, write_file):
    extra_lexicon = write_file("extra.csv", "term,category\nPencil,drug\n")
    reloaded_detector = detector.reload(
        extra_lexicons=[extra_lexicon], allow=["kettle"], plain_names=True
    )

    terms = discover_terms(reloaded_detector, generate_forum("pencil", "kettle", "ladder"))

    assert {"pencil", "kettle", "ladder"}.intersection(terms) == {"ladder"}


def test_discover_rejects_corpus_over_character_limit(detector, monkeypatch):
    monkeypatch.setattr(corpus, "MAX_CORPUS_CHARS", 1000)
    with pytest.raises(InputError, match="at most 1,000 characters, got 1,0"):
        discover(detector, generate_background_posts())


@settings(max_examples=40)
@given(st.lists(st.text() | st.text("ab -'é&;\ud83d"), max_size=5))
def test_corpus_maps_every_occurrence_back_to_its_post(fragments):
    texts = [f"{index} {' ÍCE cube '.join(fragments)} {'x ' * 990}ÍCE cube" for index in range(5)]
    tokenized = corpus.Corpus(texts, ignore_progress)
    [ice] = [term for term in extract_terms(tokenized, ()) if term.key == "ice"]

    for position in ice.positions:
        assert to_term_key(tokenized.get_window(position, 1).word) == "ice"
        assert "ÍCE" in tokenized.get_excerpt(position, 1)
