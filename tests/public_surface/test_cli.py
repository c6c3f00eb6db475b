"""Commands, flags, environment variables, TOML keys and exit codes."""

import json
import re
from collections import defaultdict

import pytest

from codeword import InputError
from tests.support.cli import run_cli

FLAG_ONLY_NAMES = ["text", "file", "out", "repairs", "since", "until", "force"]
METADATA_PATTERN = re.compile(r"\[((?:env var: |default: |required|x[<>]|[\d.]+<).*)\]$")
POST = json.dumps({"text": "ice cream and ice at nine", "a": "file", "b": "variable", "c": "flag"})


def parse_section(help_text, heading):
    """Return the signature and the description of each entry under `heading`."""
    section = help_text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    entries = re.findall(r"^  (\S.*(?:\n   .*)*)", section, re.MULTILINE)
    pairs = (re.split(r"\s{2,}", f"{entry}  ", maxsplit=1) for entry in entries)
    return [(signature, " ".join(description.split())) for signature, description in pairs]


def parse_options(help_text):
    """Map each option's flags to its value choices, variable, default and constraints."""
    options = {}
    for signature, description in parse_section(help_text, "Options"):
        flags, metavar = re.fullmatch(r"(-[\w-]+(?:(?:,| /) -[\w-]+)*) ?(.*)", signature).groups()
        if metavar:
            flags += f" {metavar}" if re.fullmatch(r"<.+\|.+>", metavar) else " VALUE"
        metadata = METADATA_PATTERN.search(description)
        options[flags] = metadata[1] if metadata else ""
    return options


def parse_arguments(help_text):
    return [
        ("required" if "required]" in description else "optional")
        + (", variadic" if "..." in signature or "<list" in signature else "")
        for signature, description in parse_section(help_text, "Arguments")
    ]


@pytest.fixture(scope="module")
def get_help(invoke_cli):
    def get_help(command, *arguments):
        # A wide terminal prevents line wrapping inside a default value.
        return invoke_cli(*command.split()[1:], *arguments, "--help", terminal_width=10_000)

    return get_help


@pytest.fixture(scope="module")
def help_texts(get_help):
    """Map each command and command group to its help text."""
    texts, pending_commands = {}, ["codeword"]
    while pending_commands:
        command = pending_commands.pop()
        texts[command] = get_help(command)
        pending_commands += [
            f"{command} {name}" for name, _ in parse_section(texts[command], "Commands")
        ]
    return texts


def test_commands_keep_names_and_arguments(help_texts, assert_snapshot):
    arguments = {
        command: parse_arguments(text)
        for command, text in help_texts.items()
        if not parse_section(text, "Commands")
    }
    assert len(arguments) == 25
    assert_snapshot("arguments by command", arguments)


def test_options_keep_flags_variables_defaults_and_constraints(help_texts, assert_snapshot):
    commands_by_option = defaultdict(list)
    for command, text in sorted(help_texts.items()):
        for flags, metadata in parse_options(text).items():
            commands_by_option[f"{flags} [{metadata}]"].append(command.removeprefix("codeword "))
    assert_snapshot(
        "commands by option",
        {option: ", ".join(commands) for option, commands in commands_by_option.items()},
    )


def test_config_file_sets_every_value_option(help_texts, get_help, write_file, assert_snapshot):
    """Help shows a list from the file as `a, b` if the option is repeatable, else as `a,b`."""
    repeatable_keys = {}
    for command, text in help_texts.items():
        keys = {
            flags: re.match(r"--([\w-]+)", flags)[1]
            for flags, metadata in parse_options(text).items()
            if "env var" in metadata and flags.endswith(("VALUE", ">")) and "--config" not in flags
        }
        if "CODEWORD_CONFIG" not in text:
            continue
        config = write_file(
            "config.toml", "".join(f'{key} = ["{key}", "b"]\n' for key in keys.values())
        )
        options = parse_options(get_help(command, "--config", config))
        for flags, key in keys.items():
            assert re.search(f"default: {key}, ?b", options[flags]), (command, options[flags])
        repeatable_keys[command] = sorted(
            key for flags, key in keys.items() if f"{key}, b" in options[flags]
        )
    assert_snapshot("repeatable options by command", repeatable_keys)


def test_config_file_accepts_keys_of_all_commands(help_texts, get_help, write_file):
    variables = set(re.findall(r"env var: CODEWORD_(\w+)", "".join(help_texts.values())))
    keys = [variable.lower().replace("_", "-") for variable in variables]
    assert not set(keys) & set(FLAG_ONLY_NAMES)
    get_help(
        "codeword scan", "--config", write_file("all.toml", "".join(f"{k} = 1\n" for k in keys))
    )


@pytest.mark.parametrize("key", FLAG_ONLY_NAMES)
def test_config_file_rejects_flag_only_option(key, get_help, write_file):
    with pytest.raises(InputError, match=key):
        get_help("codeword scan", "--config", write_file("config.toml", f'{key} = "value"'))


@pytest.mark.parametrize(
    ("variables", "flags", "expected_id"),
    [
        ({}, [], "file"),
        ({"CODEWORD_ID_FIELD": "b"}, [], "variable"),
        ({"CODEWORD_ID_FIELD": "b"}, ["--id-field", "c"], "flag"),
    ],
)
def test_option_precedence_is_flag_variable_file(
    variables, flags, expected_id, invoke_cli, write_file
):
    config = write_file("config.toml", 'id_field = "a"\nall = true\ndevice = "cpu"\n')
    environment = variables | {"CODEWORD_CONFIG": str(config)}
    output = invoke_cli("scan", write_file("posts.jsonl", POST), *flags, env=environment)
    assert json.loads(output)["id"] == expected_id


@pytest.mark.parametrize(
    ("toml", "variables"),
    [
        ('threshold = { drug = 0, weapon = 1 }\nallow = ["ice cream", "dry ice"]', {}),
        ("", {"CODEWORD_THRESHOLD": "drug=0,1", "CODEWORD_ALLOW": "dry ice,ice cream"}),
        ("threshold = 1", {"CODEWORD_THRESHOLD": "drug=0,1", "CODEWORD_ALLOW": "ice cream"}),
    ],
)
def test_list_option_values_keep_spaces(toml, variables, invoke_cli, write_file):
    arguments = [write_file("posts.jsonl", POST), "--config", write_file("config.toml", toml)]
    output = invoke_cli("scan", *arguments, "--device=cpu", env=variables)
    assert [flag["start"] for flag in json.loads(output)["flags"]] == [14]


@pytest.mark.parametrize(
    ("toml", "variables", "expected_terms"),
    [
        ("plain-names = true", {}, ["heroin"]),
        ("plain-names = false", {}, []),
        ("plain-names = true", {"CODEWORD_PLAIN_NAMES": "false"}, []),
        ("", {"CODEWORD_PLAIN_NAMES": "true", "CODEWORD_TEXT": "ice"}, ["heroin"]),
    ],
)
def test_boolean_option_reads_variable_and_file(
    toml, variables, expected_terms, invoke_cli, write_file
):
    arguments = [write_file("posts.txt", "heroin"), "--config", write_file("config.toml", toml)]
    output = invoke_cli("scan", *arguments, "--all", "--device=cpu", env=variables)
    assert [flag["term"] for flag in json.loads(output)["flags"]] == expected_terms


def test_version_flag_prints_name_and_version(invoke_cli):
    assert re.fullmatch(r"codeword \d+\.\d+\.\d+\S*\n", invoke_cli("--version"))


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected_code"),
    [
        (["scan", "--format=jsonl"], POST, 0),
        (["scan", "--format=jsonl"], f"{POST}\nnot JSON\n", 1),
        (["scan", "--unknown-flag"], "", 2),
        (["scan", "missing.jsonl"], "", 2),
    ],
)
def test_exit_code_reports_input_errors(arguments, stdin, expected_code, tmp_path):
    assert run_cli(*arguments, stdin=stdin, cwd=tmp_path).returncode == expected_code


@pytest.mark.slow
def test_exit_code_reports_service_failure(closed_address):
    arguments = ["--brokers", closed_address, "--redis", closed_address, "--connect-timeout", 0]
    assert run_cli("run", *arguments, "--metrics-port", 0).returncode == 3
