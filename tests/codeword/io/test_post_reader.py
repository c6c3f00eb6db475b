import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeword import InputError, Post, PostFields, Rejected, read_posts
from codeword.io.line_reader import MAX_LINE_CHARS

EXPECTED_POSTS = [Post("1", "one, two"), Post("2", "café")]
JSONL = '{"id": 1, "text": "one, two"}\n\n{"id": "2", "text": "café"}\n'
CSV = 'id,text\n1,"one, two"\n2,café\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.jsonl", JSONL),
        ("p.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0)),
        ("export", "\ufeff" + JSONL.replace("\n", "\r\n")),
        ("p.csv", CSV),
        ("export", CSV),
        ("p.csv", 'id, text\n1, "one, two"\n2, café\n'),
        ("p.tsv", "id\ttext\n1\tone, two\n2\tcafé\n"),
        ("P.CSV", "\ufeffExport of posts\r\n\r\nText;ID\r\none, two;1\r\n;\r\ncafé;2\r\n"),
    ],
)
def test_read_posts_parses_all_formats_identically(write_file, name, content):
    assert list(read_posts(write_file(name, content))) == EXPECTED_POSTS


def test_read_posts_uses_file_name_and_line_number_as_default_id(write_file):
    posts = read_posts(write_file("chat.txt", "hello, you\n\nbye\n"))
    assert list(posts) == [Post("chat.txt:1", "hello, you"), Post("chat.txt:3", "bye")]


def test_read_posts_preserves_newline_in_cell(write_file):
    assert list(read_posts(write_file("p.csv", 'id,text\n1,"a\nb"\n'))) == [Post("1", "a\nb")]


def test_read_posts_normalizes_column_names(write_file):
    path = write_file("p.csv", "Post Text,Created At\nhi,2027-01-04\n")
    [post] = read_posts(path, PostFields(text="post-text"))
    assert (post.text, post.created_at.day) == ("hi", 4)


def test_read_posts_uses_custom_text_and_id_fields(write_file):
    posts = read_posts(write_file("p.csv", "Ref,Body\n7,hi\n"), PostFields(text="body", id="REF"))
    assert list(posts) == [Post("7", "hi")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.jsonl", b'{"text": "a"}\n{"text": \n{"text": "z"}\n'),
        ("p.jsonl", b'{"text": "a"}\n{"text": "\xff"}\n{"text": "z"}\n'),
        ("p.csv", b'id,text\n1,"never closed\n2,z\n'),
        ("p.csv", b"id,text\n1,too,many\n2,z\n"),
    ],
)
def test_read_posts_continues_after_invalid_row(write_file, name, content):
    *preceding_records, last_record = read_posts(write_file(name, content))
    assert [row.line for row in preceding_records if isinstance(row, Rejected)] == [2]
    assert last_record.text == "z"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "id,body\n1,x\n", "no header row with 'text'"),
        ("p.json", '[\n  {"text": "a"}\n]\n', "one JSON array"),
        ("p.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("p.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0)[:-12], "cannot read"),
    ],
)
def test_read_posts_rejects_unreadable_file_with_cause(write_file, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_posts(write_file(name, content)))


@pytest.mark.parametrize("content", ['[{"text": "a"}]', '{\n  "text": "a"\n}\n', '[\n {\n "a": 1'])
def test_read_posts_rejects_json_that_is_not_jsonl(write_file, content):
    with pytest.raises(InputError, match="one object on each line"):
        list(read_posts(write_file("export", content)))


def test_read_posts_skips_repeated_header(write_file):
    content = '\ufeff"ID","Text"\r\n"1","hi"\r\n'
    assert list(read_posts(write_file("p.csv", content * 2))) == [Post("1", "hi")] * 2


@pytest.mark.parametrize(
    ("name", "template"),
    [("p.txt", "a\n%s\nz\n"), ("p.csv", 'id,text\n1,"%s"\n2,z\n'), ("p.tsv", "text\n%s\nz\n")],
)
def test_read_posts_continues_after_oversized_line(write_file, name, template):
    *_, rejected, last_record = read_posts(
        write_file(name, template % ("x" * (MAX_LINE_CHARS + 5)))
    )
    assert (rejected.line, rejected.reason) == (2, "exceeds the limit of 16,000,000 characters")
    assert last_record.text == "z"


def test_read_posts_rejects_csv_with_unclosed_quote_in_every_row(write_file):
    with pytest.raises(InputError, match="unclosed or unescaped quotation mark"):
        list(read_posts(write_file("p.csv", "id,text\n" + 'x","y\n' * 1000)))


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\0")), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_read_posts_round_trips_arbitrary_csv_text(
    tmp_path_factory, texts, delimiter, encoding, compress
):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(compress(buffer.getvalue().encode(encoding)))
    assert [post.text for post in read_posts(path)] == texts


@given(st.lists(st.binary()))
def test_read_posts_continues_after_arbitrary_bytes(tmp_path_factory, arbitrary_lines):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    valid_line = b'{"id": 1, "text": "%s"}' % (b"x" * 10 * sum(map(len, arbitrary_lines)))
    path.write_bytes(b"\n".join([valid_line, *arbitrary_lines, b'{"id": 2, "text": "z"}']))
    assert list(read_posts(path))[-1] == Post("2", "z")
