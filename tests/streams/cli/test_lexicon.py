import pytest

from tests.support.cli import parse_jsonl, run_cli, run_cli_in_terminal
from tests.support.posts import CODED_TEXT, LITERAL_TEXT


def test_check_reports_every_invalid_row(write_file):
    lexicon_path = write_file("l.csv", "term,category\nice,drugs\nsnow,drug\n,weapon\n")
    process = run_cli("lexicon", "check", lexicon_path)
    assert process.returncode == 1
    locations = [line.split(", ")[1][:6] for line in process.stderr.splitlines()]
    assert locations == ["line 2", "line 4"]


@pytest.mark.slow
def test_check_ranks_terms_by_match_count(write_file):
    lexicon_path = write_file(
        "l.csv", "term,category\nice,drug\nlake,drug\nlake,weapon\nzorb,drug\n"
    )
    sample_path = write_file("p.txt", f"{CODED_TEXT}\n{LITERAL_TEXT}\n")
    command = ["lexicon", "check", lexicon_path, "--sample", sample_path]
    [report] = parse_jsonl(run_cli(*command).stdout)
    assert (report["terms"], report["categories"]) == (3, {"drug": 3, "weapon": 1})
    assert report["busiest"] == [
        {"term": "ice", "spotted": 2, "flagged": 1, "example": CODED_TEXT},
        {"term": "lake", "spotted": 1, "flagged": 0, "example": LITERAL_TEXT},
    ]
    assert "Matches" in run_cli_in_terminal(*command)


def test_import_writes_lexicon_with_escaped_formulas(write_file, tmp_path):
    word_list_path = write_file(
        "w.txt", "\ufeffTerm\r\n# mine\r\nZorb\r\n\r\nzorb, big zorb\r\n=zorb+1\r\n?!\r\n"
    )
    lexicon_path = tmp_path / "l.csv"
    options = ["--category", "Drug", "--meaning", "lsd", "--out", lexicon_path]
    process = run_cli("lexicon", "import", word_list_path, *options)
    assert process.returncode == 1
    assert "line 7: the term is empty" in process.stderr
    assert lexicon_path.read_text().splitlines()[1:] == [
        "zorb,drug,lsd",
        "big zorb,drug,lsd",
        "'=zorb+1,drug,lsd",
    ]
    scan_process = run_cli("scan", "--all", "--lexicon", lexicon_path, "--text", "x =zorb+1")
    [result] = parse_jsonl(scan_process.stdout)
    assert [flag["term"] for flag in result["flags"]] == ["=zorb+1"]


def test_import_does_not_overwrite_existing_file(write_file):
    path = write_file("w.txt", "zorb\n")
    process = run_cli("lexicon", "import", path, "--category", "drug", "--out", path)
    assert (process.returncode, path.read_text()) == (2, "zorb\n")
