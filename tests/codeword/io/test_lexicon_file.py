import gzip

import pytest

from codeword import Entry, InputError, append_lexicon_entry
from codeword.io.lexicon_file import load_lexicon

CATEGORIES = {"drug": ["cocaine", "crack-cocaine", "heroin"], "weapon": ["pistol"]}
FORMULA_ENTRY = Entry.from_row("=pen;cil", "drug", "cocaine;heroin", CATEGORIES)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "term,category,meanings",
        "term, category, meaning\nsnow, drug, cocaine\n",
        "\ufeffOur terms\r\n\r\nNotes;Meanings;Category;Term\r\nkeep, this;;drug;snow",
        "category\tterm\tmeanings\ndrug\tsnow\t\n\n",
    ],
)
def test_append_lexicon_entry_adds_term_once_in_file_dialect(write_file, content):
    path = write_file("ours.csv", content)

    append_lexicon_entry(path, FORMULA_ENTRY, CATEGORIES)
    append_lexicon_entry(path, FORMULA_ENTRY, CATEGORIES)

    assert path.read_bytes().startswith(content.encode())
    assert path.read_text().count("'=pen;cil") == 1
    assert FORMULA_ENTRY in load_lexicon(path, CATEGORIES).entries.values()


def test_append_lexicon_entry_adds_term_once_without_meanings_column(write_file):
    path = write_file("ours.csv", "term,category\n")
    for _ in range(2):
        append_lexicon_entry(path, FORMULA_ENTRY, CATEGORIES)
    assert path.read_text() == "term,category\n'=pen;cil,drug\n"


@pytest.mark.parametrize("content", [gzip.compress(b"term,category\n"), b"term,category\nx,toy\n"])
def test_append_lexicon_entry_leaves_gzipped_or_invalid_file_unchanged(write_file, content):
    path = write_file("ours.csv", content)
    with pytest.raises(InputError, match=r"ours\.csv"):
        append_lexicon_entry(path, FORMULA_ENTRY, CATEGORIES)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,kind\nice,drug\n", "no header row with 'term' and 'category'"),
        ("term,category\nice,drugs\n", "line 2: unknown category 'drugs'; did you mean 'drug'"),
        ("term,category,meanings\nice,drug,pistol\n", "line 2: unknown drug meaning"),
        ("term,category\nice,drug\n!!,drug\n", "line 3: the term is empty"),
    ],
)
def test_load_lexicon_rejects_invalid_file_with_reason(write_file, content, message):
    with pytest.raises(InputError, match=message):
        load_lexicon(write_file("l.csv", content), CATEGORIES)


def test_load_lexicon_enforces_max_rows(write_file, monkeypatch):
    monkeypatch.setattr("codeword.io.lexicon_file.MAX_ROWS", 2)
    path = write_file("l.csv", "term,category\nrock,drug\npiece,weapon\npiece,drug\n")
    with pytest.raises(InputError, match="exceeds the limit of 2 rows"):
        load_lexicon(path, CATEGORIES)
