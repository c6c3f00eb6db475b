"""Options that several commands share, and parsers for option values."""

import copy
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, cast

from codeword import Device, FileFormat, InputError, PostFields, parse_time
from codeword_streams.cli.config_file import load_config_defaults
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.option_groups import add_option_group
from codeword_streams.config import WorkerConfig

WORKER_DEFAULTS = WorkerConfig()

ConfigOption = Annotated[
    Path | None,
    declare_option(
        "--config",
        metavar="FILE",
        description="TOML file of option defaults. Keys are flags without the leading dashes.",
        is_eager=True,
        callback=load_config_defaults,
    ),
]
ModelOption = Annotated[
    Path | None,
    declare_option(
        "--model", metavar="DIR", description="Model directory. Defaults to the bundled model."
    ),
]
LexiconOption = Annotated[
    Path | None,
    declare_option(
        "--lexicon", metavar="FILE", description="Lexicon that replaces the model's lexicon."
    ),
]
ExtraLexiconsOption = Annotated[
    list[Path] | None,
    declare_option(
        "--extra-lexicon",
        repeatable=True,
        metavar="FILE",
        description="Lexicon to merge into the base lexicon. Repeatable.",
    ),
]
AllowOption = Annotated[
    list[str] | None,
    declare_option(
        "--allow",
        repeatable=True,
        metavar="PHRASE",
        description="Phrase in which no term is flagged. Repeatable.",
    ),
]
AllowListOption = Annotated[
    Path | None,
    declare_option(
        "--allow-list", metavar="FILE", description="File of --allow phrases, one per line."
    ),
]
DeviceOption = Annotated[Device, declare_option("--device", description="Device to run on.")]
IncludeLiteralOption = Annotated[
    bool,
    declare_option(
        "--all", description="Include matches below the threshold, and a result for every post."
    ),
]
MetricsHostOption = Annotated[
    str,
    declare_option(
        "--metrics-host", metavar="ADDRESS", description="Bind address of the metrics server."
    ),
]
FormatOption = Annotated[
    FileFormat, declare_option("--format", description="Input format. csv also reads TSV.")
]
OutputDirectoryOption = Annotated[
    Path, declare_option("--out", metavar="DIR", description="Output directory for the new model.")
]


def split_comma_separated(values: list[str] | None) -> list[str]:
    """Flatten the `values` of a repeatable option, each of which may be a comma-separated list."""
    return ",".join(values).split(",") if values else []


def parse_time_option(flag: str, value: str | None) -> datetime | None:
    """Parse the `value` of `flag` as a timestamp. Return None if the option is not set."""
    timestamp = parse_time(value)
    if value is not None and not timestamp:
        raise InputError(f"{flag} must be a timestamp such as 2027-01-04T10:00Z, got {value!r}")
    return timestamp


def apply_overrides[T: Any](config: T, **overrides: object) -> T:
    """Copy `config`, a dataclass or a msgspec struct, with the `overrides` that are not None."""
    changes = {name: value for name, value in overrides.items() if value is not None}
    return cast("T", copy.replace(config, **changes))


def _parse_post_field_options(
    text_field: Annotated[
        str, declare_option("--text-field", metavar="NAME", description="Field of the post text.")
    ] = WORKER_DEFAULTS.fields.text,
    id_field: Annotated[
        str, declare_option("--id-field", metavar="NAME", description="Field of the post id.")
    ] = WORKER_DEFAULTS.fields.id,
) -> PostFields:
    return PostFields(text_field, id_field)


add_post_field_options = add_option_group("post_fields", _parse_post_field_options)
