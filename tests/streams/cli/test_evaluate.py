import pytest

from tests.support.cli import parse_jsonl, run_cli, run_cli_in_terminal
from tests.support.training_fixtures import create_tiny_config


@pytest.mark.slow
def test_eval_measures_model_written_by_train(tmp_path):
    config, model_directory = create_tiny_config(tmp_path), tmp_path / "model"
    output = run_cli_in_terminal(
        *("train", config.labels, "--meanings", config.meanings, "--lexicon", config.lexicon),
        *("--corpus", *config.corpora, "--background", *config.background),
        *("--encoder", config.encoder, "--epochs", 2, "--out", model_directory),
    )
    assert "epoch 2 of 2" in output
    assert f"Wrote {model_directory}" in output

    command = ["eval", config.labels, "--model", model_directory, "--everyday", *config.background]
    [report] = parse_jsonl(run_cli(*command).stdout)
    assert (report["labels"], report["everyday_posts"]) == (480, 4)
    assert (report["keyword_list"]["precision"], report["keyword_list"]["recall"]) == (0.5, 1)
    assert "Keyword list" in run_cli_in_terminal(*command, "--plot", tmp_path / "plot.svg")
    assert (tmp_path / "plot.svg").read_text().startswith("<svg")
