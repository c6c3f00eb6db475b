"""The built wheel, installed outside the checkout without extras."""

import pytest

from scripts.environments import BASE_LOCK, PYTHON_VERSION, run_uv
from tests.support.cli import parse_jsonl, run_cli
from tests.support.posts import VARIED_TEXTS
from tests.support.synthetic_posts import generate_forum

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def install_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run_uv("build", "--out-dir", directory)
    run_uv("venv", "--python", PYTHON_VERSION, directory / "venv")
    options = ["--python", directory / "venv", "--constraints", BASE_LOCK]
    run_uv("pip", "install", *options, *directory.glob("*.whl"))
    return directory


def run_installed_cli(install_directory, *arguments, stdin=""):
    program = install_directory / "venv" / "bin" / "codeword"
    return run_cli(*arguments, stdin=stdin, program=program, cwd=install_directory)


def test_wheel_installs_onnxruntime_without_torch(install_directory):
    assert list(install_directory.glob("venv/lib/*/site-packages/onnxruntime"))
    assert not list(install_directory.glob("venv/lib/*/site-packages/torch*"))


@pytest.mark.parametrize("arguments", [["demo"], ["scan", "--all", "-"]])
def test_wheel_output_matches_checkout(install_directory, arguments):
    # The two environments also have different major versions of tokenizers.
    posts = "\n".join([*VARIED_TEXTS, "naïve 日本語 ❄️ ice [MASK] x" + "y" * 200])
    result = run_installed_cli(install_directory, *arguments, stdin=posts)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout
    assert result.stdout == run_cli(*arguments, stdin=posts, env={"CODEWORD_DEVICE": "cpu"}).stdout


def test_discover_runs_without_extras(install_directory):
    posts = "\n".join(generate_forum("pencil"))
    result = run_installed_cli(install_directory, "discover", "-", stdin=posts)
    assert parse_jsonl(result.stdout)[0]["term"] == "pencil"


def test_train_reports_missing_extra(install_directory):
    arguments = ["train", "labels.jsonl", "--meanings", "m.csv", "--out", "m"]
    result = run_installed_cli(install_directory, *arguments)
    assert result.returncode == 2
    assert "'train' extra" in result.stderr
