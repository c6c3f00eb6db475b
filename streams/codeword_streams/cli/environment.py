"""Declare options that are also read from `CODEWORD_*` environment variables."""

import os
from pathlib import Path
from typing import Any

from typer import CallbackParam, Context, Option

# These apply to a single invocation, so they have no environment variable and no config key.
_FLAG_ONLY_NAMES = {"text", "out", "repairs", "file", "since", "until", "force"}


def get_setting_name(flag: str) -> str | None:
    """Return the config key for `flag` (`gate` for `--gate/--no-gate`), or None if it has none."""
    name = flag.removeprefix("--").partition("/")[0]
    return None if name in _FLAG_ONLY_NAMES else name


def declare_option(flag: str, *aliases: str, repeatable: bool = False, **kwargs: Any) -> Any:
    """Return a `typer.Option` for `flag` and `aliases`, whose variable is named after `flag`.

    A list option must set `repeatable`, so that its variable is split at commas. `kwargs` are
    passed to `typer.Option`.
    """
    if name := get_setting_name(flag):
        kwargs["envvar"] = f"CODEWORD_{name.upper().replace('-', '_')}"
        if repeatable:
            kwargs["callback"] = _split_variable_at_commas
    return Option(flag, *aliases, **kwargs)


def _split_variable_at_commas(context: Context, option: CallbackParam, values: Any) -> Any:
    source = context.get_parameter_source(option.name)
    if not source or source.name != "ENVIRONMENT":
        return values
    if values and isinstance(values[0], Path):  # Typer has split the variable at os.pathsep
        return [Path(part) for path in values for part in str(path).split(",")]
    # Typer has split the variable at whitespace, so "ice cream" would allow every "ice".
    return os.environ[str(option.envvar)].split(",")
