from pathlib import Path

import pytest
import typer

from codeword_streams.cli.main import app

FLAG_ONLY_FLAGS = {"--text", "--file", "--out", "--repairs", "--since", "--until", "--force"}


def iter_options(command):
    for subcommand in getattr(command, "commands", {}).values():
        for parameter in subcommand.params:
            if parameter.param_type_name == "option":
                yield subcommand, parameter
        yield from iter_options(subcommand)


def parse_option(command, option, *arguments):
    # Resilient parsing ignores the command's missing required parameters.
    context = command.make_context(command.name, list(arguments), resilient_parsing=True)
    return context.params[option.name]


@pytest.fixture(scope="module")
def command_options():
    return list(iter_options(typer.main.get_command(app)))


@pytest.fixture(scope="module")
def list_options(command_options):
    pairs = [pair for pair in command_options if pair[1].multiple and pair[1].envvar]
    assert pairs
    return pairs


def test_variable_is_named_after_first_flag(command_options):
    for command, option in command_options:
        flag = option.opts[0]
        variable = "CODEWORD_" + flag.removeprefix("--").upper().replace("-", "_")
        assert option.envvar == (None if flag in FLAG_ONLY_FLAGS else variable), command.name


def test_list_variable_is_split_at_commas_not_spaces(list_options, monkeypatch):
    for command, option in list_options:
        monkeypatch.setenv(option.envvar, "ice cream,dry ice")
        item_type = Path if option.metavar == "FILE" else str
        expected = [item_type("ice cream"), item_type("dry ice")]
        assert parse_option(command, option) == expected, (command.name, option.opts)


def test_list_flag_overrides_variable_and_is_not_split(list_options, monkeypatch):
    for command, option in list_options:
        monkeypatch.setenv(option.envvar, "ignored")
        values = parse_option(command, option, option.opts[0], "ice, ice baby")
        assert list(map(str, values)) == ["ice, ice baby"], (command.name, option.opts)
