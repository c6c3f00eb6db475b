"""The `discover` command: rank likely code words that are not in the lexicon."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument

from codeword import (
    STDIN,
    Device,
    FileFormat,
    InputError,
    PostFields,
    format_lexicon_csv,
    read_posts,
)
from codeword_streams.cli import options
from codeword_streams.cli.batch_reader import PrefetchingBatchReader
from codeword_streams.cli.connection_options import KafkaOptions, add_kafka_options
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.detector_options import DetectorOptions
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import write_lines
from codeword_streams.cli.progress import show_progress

if TYPE_CHECKING:
    from codeword.discovery import Suggestion


@add_kafka_options
@options.add_post_field_options
def discover_terms(
    kafka_options: KafkaOptions,
    post_fields: PostFields,
    posts_path: Annotated[
        Path | None,
        Argument(metavar="[FILE]", description="Posts, in any format of `scan`; - reads stdin."),
    ] = None,
    since: Annotated[
        str | None,
        declare_option(
            "--since", metavar="TIME", description="Read the input topic, starting at this time."
        ),
    ] = None,
    until: Annotated[
        str | None,
        declare_option(
            "--until", metavar="TIME", description="Stop reading at this time. Requires --since."
        ),
    ] = None,
    categories: Annotated[
        list[str] | None,
        declare_option(
            "--category",
            repeatable=True,
            metavar="NAME",
            description="Suggest terms of this category only. Repeatable.",
        ),
    ] = None,
    max_suggestions: Annotated[
        int, declare_option("--top", ge=1, le=10_000, description="Maximum number of suggestions.")
    ] = 50,
    output_path: Annotated[
        Path | None,
        declare_option(
            "--out", metavar="FILE", description="Also write the suggestions to a new lexicon file."
        ),
    ] = None,
    model_directory: options.ModelOption = None,
    lexicon_path: options.LexiconOption = None,
    extra_lexicon_paths: options.ExtraLexiconsOption = None,
    allowed_phrases: options.AllowOption = None,
    allow_list_path: options.AllowListOption = None,
    device: options.DeviceOption = Device.AUTO,
    file_format: options.FormatOption = FileFormat.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Rank likely code words that are not in the lexicon."""
    from codeword import discovery

    start_time = options.parse_time_option("--since", since)
    end_time = options.parse_time_option("--until", until)
    _validate_input_options(posts_path, start_time, end_time)
    if output_path and (output_path.exists() or not output_path.parent.is_dir()):
        raise InputError(f"--out must be a new file in an existing directory, got {output_path}")
    detector = DetectorOptions(
        model_directory=model_directory,
        lexicon_path=lexicon_path,
        extra_lexicon_paths=extra_lexicon_paths or (),
        include_plain_names=True,
        categories=options.split_comma_separated(categories),
        allowed_phrases=allowed_phrases or (),
        allow_list_path=allow_list_path,
        thresholds=(),
        device=device,
        use_gate=False,
    ).load_detector()
    batch_reader = PrefetchingBatchReader(
        () if start_time else read_posts(posts_path or STDIN, post_fields, file_format)
    )
    texts: Iterable[str] = batch_reader.iter_texts()
    if start_time:
        from codeword_streams.kafka.admin import require_topics
        from codeword_streams.kafka.post_snapshot import read_texts_in_range

        topic = kafka_options.topics.input
        client_factory = kafka_options.create_client_factory()
        require_topics(client_factory, [topic])
        texts = read_texts_in_range(client_factory, topic, start_time, end_time, post_fields)
    with show_progress() as on_progress:
        suggestions, post_count = discovery.discover(detector, texts, max_suggestions, on_progress)
    if output_path:
        lexicon_csv = format_lexicon_csv(suggestion.entry for suggestion in suggestions)
        output_path.write_text(lexicon_csv, "utf-8")
    _write_suggestions(suggestions)
    print_stderr(_format_summary(post_count, len(suggestions), max_suggestions))
    batch_reader.exit_if_any_rejected()


def _validate_input_options(
    posts_path: Path | None, start_time: datetime | None, end_time: datetime | None
) -> None:
    if start_time and posts_path:
        raise InputError("FILE and --since are mutually exclusive")
    if end_time and not start_time:
        raise InputError("--until requires --since")
    if not (start_time or posts_path) and sys.stdin.isatty():
        raise InputError("no input: pass FILE, or --since to read the input topic")
    if start_time and end_time and end_time <= start_time:
        raise InputError(f"--until must be later than --since ({start_time}), got {end_time}")


def _write_suggestions(suggestions: Sequence[Suggestion]) -> None:
    if not sys.stdout.isatty():
        write_lines(map(msgspec.json.encode, suggestions))
    elif suggestions:
        from codeword_streams.cli.tables import print_suggestions

        print_suggestions(suggestions)


def _format_summary(post_count: int, suggestion_count: int, max_suggestions: int) -> str:
    if not suggestion_count:
        return f"Posts: {post_count:,}. No likely code words found outside the lexicon."
    is_truncated = suggestion_count == max_suggestions
    hint = "a larger --top may return more" if is_truncated else "no other likely code words found"
    return f"Posts: {post_count:,}. Suggestions: {suggestion_count:,}; {hint}."
