"""The `dlq list` and `dlq replay` commands."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Exit

from codeword import BadRecordError, InputError, decode_json_object, parse_time
from codeword_streams.cli import options
from codeword_streams.cli.connection_options import (
    ConsumerGroupOption,
    KafkaOptions,
    add_kafka_options,
)
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.options import WORKER_DEFAULTS
from codeword_streams.cli.output import write_lines
from codeword_streams.errors import ExitCode

if TYPE_CHECKING:
    from kafka.consumer.fetcher import ConsumerRecord

    from codeword_streams.kafka.dead_letter_queue import DeadLetterQueue, Repairs

_MAX_PREVIEW_CHARS = 60

IncludeReplayedOption = Annotated[
    bool, declare_option("--all", description="Include dead letters that were already replayed.")
]


class _Repair(msgspec.Struct):
    """The fields of a `dlq list` line that `--repairs` reads."""

    record_id: str = msgspec.field(name="letter")
    value: str | dict[str, Any] | None

    def encode_value(self) -> bytes | None:
        text = json.dumps(self.value) if isinstance(self.value, dict) else self.value
        return None if text is None else text.encode(errors="surrogateescape")


@add_kafka_options
def list_dead_letters(
    kafka_options: KafkaOptions,
    include_replayed: IncludeReplayedOption = False,
    consumer_group: ConsumerGroupOption = WORKER_DEFAULTS.group,
    config_path: options.ConfigOption = None,
) -> None:
    """List the dead letters. Prints one line for each, or JSONL when piped."""
    format_row = _format_preview if sys.stdout.isatty() else json.dumps
    with closing(_open_queue(kafka_options, consumer_group)) as queue:
        for records in queue.read_batches(include_replayed):
            write_lines(format_row(_build_row(record)).encode() for record in records)


@add_kafka_options
def replay_dead_letters(
    kafka_options: KafkaOptions,
    repairs_path: Annotated[
        Path | None,
        declare_option(
            "--repairs",
            metavar="FILE",
            description="Output of `dlq list` with edited values. A null value drops the record.",
        ),
    ] = None,
    include_replayed: IncludeReplayedOption = False,
    consumer_group: ConsumerGroupOption = WORKER_DEFAULTS.group,
    config_path: options.ConfigOption = None,
) -> None:
    """Resend the dead letters to the input topic. Those that fail again return to the queue."""
    repairs = _read_repairs(repairs_path) if repairs_path else {}
    sent_count = failure_count = 0
    with closing(_open_queue(kafka_options, consumer_group)) as queue:
        for result in queue.replay_batches(include_replayed, repairs):
            sent_count += result.sent_count
            failure_count += len(result.failures)
            for failure in result.failures:
                print_stderr(f"codeword: skipped {failure}")
    print_stderr(f"Dead letters sent to {kafka_options.topics.input!r}: {sent_count:,}.")
    if failure_count:
        raise Exit(ExitCode.REJECTED_ROWS)


def _open_queue(kafka_options: KafkaOptions, consumer_group: str) -> DeadLetterQueue:
    from codeword_streams.kafka.admin import require_topics
    from codeword_streams.kafka.dead_letter_queue import DeadLetterQueue

    topics = kafka_options.topics
    client_factory = kafka_options.create_client_factory()
    require_topics(client_factory, [topics.input, topics.dead_letter])
    return DeadLetterQueue(client_factory, topics, consumer_group)


def _build_row(record: ConsumerRecord) -> dict[str, str | None]:
    from codeword_streams.kafka.serialization import format_record_id, parse_dlq_headers

    headers = parse_dlq_headers(record)
    failed_at = parse_time(record.timestamp / 1000)
    return {
        "letter": format_record_id(record),
        "failed_at": failed_at.isoformat() if failed_at else None,
        "reason": headers.get("reason"),
        "from": ":".join(headers.get(name, "") for name in ("topic", "partition", "offset")),
        # A byte that is not valid UTF-8 becomes \udcXX, which `_Repair.encode_value` restores.
        "key": record.key and record.key.decode(errors="surrogateescape"),
        "value": (record.value or b"").decode(errors="surrogateescape"),
    }


def _format_preview(row: dict[str, str | None]) -> str:
    return f"{row['letter']}  {row['reason']!a}  {(row['value'] or '')[:_MAX_PREVIEW_CHARS]!a}"


def _read_repairs(path: Path) -> Repairs:
    """Read the replacement value for each record id from the JSONL file at `path`.

    `read_typed_records` cannot read it: an escaped dead letter can exceed its line length limit.
    """
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    repairs = {}
    for line_number, line in enumerate(lines, 1):
        try:
            if line.strip():
                repair = msgspec.convert(decode_json_object(line), _Repair)
                repairs[repair.record_id] = repair.encode_value()
        except (BadRecordError, msgspec.ValidationError, UnicodeEncodeError) as error:
            raise InputError(f"{path}, line {line_number}: invalid repair: {error}") from None
    return repairs
