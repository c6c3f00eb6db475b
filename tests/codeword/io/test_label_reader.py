import pytest
from msgspec.structs import replace

from codeword import InputError
from codeword.io.label_reader import read_labels
from codeword.labels import Label

JSONL = """{"text": "got Rock, ok", "start": 4, "end": 8, "coded": true, "category": "drug", \
"meaning": "crack-cocaine"}
{"text": "a rock", "start": 2, "end": 6, "coded": false, "category": null}"""
SPREADSHEET_CSV = """\ufeffMy labels\r
Text;Term;Coded;Category;Meaning\r
got Rock, ok;rock;Yes;Drug;Crack Cocaine\r
;;;;\r
a rock;rock;FALSE;;\r
"""


@pytest.mark.parametrize(("name", "content"), [("l.jsonl", JSONL), ("l.csv", SPREADSHEET_CSV)])
def test_read_labels_parses_csv_and_jsonl_identically(write_file, name, content):
    assert [replace(label, term=None) for label in read_labels(write_file(name, content))] == [
        Label("got Rock, ok", 4, 8, True, "drug", "crack-cocaine"),
        Label("a rock", 2, 6, False),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            '{"text": "ab", "start": 0, "end": 9, "coded": false}',
            "line 1: `start` and `end` .* <= 2 .*, got 0 and 9",
        ),
        ('{"text": "ab", "start": 0, "end": 2, "coded": true}', "`category` is required"),
        ('{"text": "ice ice", "term": "ice", "coded": false}', "2 times; specify `start`"),
        ('{"text": "ice", "term": "ice", "coded": "maybe"}', "coded"),
        ("", "has no labels"),
    ],
)
def test_read_labels_rejects_invalid_file(write_file, row, message):
    with pytest.raises(InputError, match=message):
        read_labels(write_file("labels.jsonl", row))
