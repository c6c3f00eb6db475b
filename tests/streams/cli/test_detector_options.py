import pytest
import typer

from codeword_streams.cli.detector_options import add_detector_options
from codeword_streams.cli.options import ConfigOption


def parse_detector_options(*arguments):
    app = typer.Typer()
    captured = []

    @app.command()
    @add_detector_options
    def capture_options(detector_options, config_path: ConfigOption = None):
        captured.append(detector_options)

    app(list(map(str, arguments)), standalone_mode=False)
    return captured[0]


@pytest.mark.parametrize(
    ("toml", "variable", "flags", "expected_threshold"),
    [
        ("", "", [], 0.25),
        ("threshold = 0.5", "", [], 0.25),
        ("threshold = 0.5", "0.75", [], 0.75),
        ("threshold = 0.5", "", ["--threshold", "0.75"], 0.75),
    ],
)
def test_reload_reads_threshold_from_file_unless_overridden(
    detector, write_file, monkeypatch, toml, variable, flags, expected_threshold
):
    monkeypatch.setenv("CODEWORD_THRESHOLD", variable)
    config_path = write_file("c.toml", toml)
    detector_options = parse_detector_options("--config", config_path, *flags)

    config_path.write_text("threshold = 0.25")

    assert detector_options.reload(detector).thresholds["drug"] == expected_threshold
    assert (config_path in detector_options.files) == (not variable and not flags)
