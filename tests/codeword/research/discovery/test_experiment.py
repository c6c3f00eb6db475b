import json

import pytest

from tests.support.cli import run_cli
from tests.support.research_fixtures import write_identification_files


@pytest.mark.slow
def test_discovery_evaluates_every_system_on_slang_list_and_labels(tmp_path, write_file):
    paths = write_identification_files(tmp_path) | {"slang": write_file("list.csv", "term\nSnow\n")}
    option_names = ("slang", "labels", "background", "vectors", "encoder")
    options = [f"--{name}={paths[name]}" for name in option_names]

    process = run_cli("eval", "discovery", "--corpus", paths["drug"], *options, cwd=tmp_path)

    assert process.returncode == 0, process.stderr
    systems = json.loads(process.stdout)["systems"]
    assert list(systems) == ["word2vec", "word2vec-tfidf", "mlm-all", "mlm-informative", "codeword"]
    assert set(systems["word2vec"]["terms"][:3]) == {"boy", "snow", "grass"}
    assert systems["word2vec"]["precision"]["10"] == 0.3
    assert systems["word2vec"]["precision_on_list"]["10"] == 0.1
    assert "snow" in systems["mlm-all"]["terms"]
    assert not any("heroin" in system["terms"] for system in systems.values())
    assert "P@20" in (tmp_path / "discovery" / "tables.md").read_text()
