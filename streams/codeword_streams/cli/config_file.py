"""Load option defaults from a TOML file. Flags and environment variables take precedence."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from typer import Context
from typer.core import TyperOption

from codeword import InputError
from codeword_streams.cli.environment import get_setting_name

THRESHOLD_SETTING = "threshold"
_CONTEXT_META_KEY = "codeword.config_file"


@dataclass(frozen=True)
class ConfigFile:
    """A TOML file whose keys are the options' flags without the leading dashes."""

    path: Path
    valid_names: frozenset[str]

    def read_settings(self) -> dict[str, list[str]]:
        """Read the file, and return the values of each setting as command-line strings."""
        try:
            document = tomllib.loads(self.path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error
        except ValueError as error:
            raise InputError(f"{self.path} is not valid TOML: {error}") from error

        settings = {}
        for key, value in document.items():
            name = key.lower().replace("_", "-")
            if name == THRESHOLD_SETTING and isinstance(value, dict):
                value = [f"{category}={threshold}" for category, threshold in value.items()]
            if isinstance(value, dict):
                raise InputError(
                    f"{self.path}: unknown setting {key!r}; [sections] are not supported"
                )
            if name not in self.valid_names:
                matches = get_close_matches(name, self.valid_names, n=1)
                hint = f"; did you mean {matches[0]!r}?" if matches else ""
                raise InputError(f"{self.path}: unknown setting {key!r}{hint}")
            settings[name] = list(map(str, value if isinstance(value, list) else [value]))
        return settings


def load_config_defaults(context: Context, path: Path | None) -> None:
    """Set the `default_map` of `context` from the config file at `path`, if there is one."""
    if path is None:
        return
    # All commands share one file, so the settings of other commands are valid and ignored.
    config_file = ConfigFile(path, frozenset(_collect_options(context.find_root().command)))
    context.meta[_CONTEXT_META_KEY] = config_file
    options = _collect_options(context.command)
    context.default_map = {
        option.name: values if option.multiple else ",".join(values)
        for name, values in config_file.read_settings().items()
        if (option := options.get(name))
    }


def get_config_file_for(context: Context, setting_name: str) -> ConfigFile | None:
    """Return the config file of `context`, unless a flag or variable overrides `setting_name`."""
    source = context.get_parameter_source(_collect_options(context.command)[setting_name].name)
    is_default = source and source.name in {"DEFAULT", "DEFAULT_MAP"}
    return context.meta.get(_CONTEXT_META_KEY) if is_default else None


def _collect_options(command: Any) -> dict[str, TyperOption]:
    """Map setting names to the options of `command` and of all its subcommands."""
    options = {
        name: option
        for option in command.params
        if isinstance(option, TyperOption) and (name := get_setting_name(option.opts[0]))
    }
    for subcommand in getattr(command, "commands", {}).values():
        options |= _collect_options(subcommand)
    return options
