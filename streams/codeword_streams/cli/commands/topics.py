"""The `send`, `tail` and `topics create` commands."""

import sys
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Exit, echo

from codeword import FileFormat, PostFields, Result, read_posts
from codeword_streams.cli import options
from codeword_streams.cli.batch_reader import PrefetchingBatchReader
from codeword_streams.cli.connection_options import KafkaOptions, add_kafka_options
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import create_result_writer
from codeword_streams.cli.progress import show_progress
from codeword_streams.errors import ExitCode


@options.add_post_field_options
@add_kafka_options
def send_posts(
    post_fields: PostFields,
    kafka_options: KafkaOptions,
    posts_path: Annotated[
        Path, Argument(metavar="FILE", description="Posts, in any format of `scan`; - reads stdin.")
    ],
    file_format: options.FormatOption = FileFormat.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Send the posts in a file to the input topic."""
    from codeword_streams.kafka.admin import require_topics
    from codeword_streams.kafka.producer import Message, Producer

    topic = kafka_options.topics.input
    batch_reader = PrefetchingBatchReader(read_posts(posts_path, post_fields, file_format))
    batches = iter(batch_reader)
    first_batch = next(batches, [])  # fail on an unreadable file before waiting for the broker
    client_factory = kafka_options.create_client_factory()
    require_topics(client_factory, [topic])
    sent_count = 0
    with closing(Producer(client_factory)) as producer, show_progress() as on_progress:
        for posts in chain([first_batch], batches):
            messages = [Message(post.key.encode(), msgspec.json.encode(post)) for post in posts]
            oversized_indices = producer.send_batch(topic, messages)
            for index in sorted(oversized_indices):
                batch_reader.report_rejection(
                    f"post {posts[index].id}: too large for the topic {topic!r}"
                )
            sent_count += len(posts) - len(oversized_indices)
            on_progress("Sending posts", sent_count, None)
    print_stderr(f"Posts sent to {topic!r}: {sent_count:,}.")
    batch_reader.exit_if_any_rejected()


@add_kafka_options
def tail_results(
    kafka_options: KafkaOptions,
    last_record_count: Annotated[
        int,
        declare_option(
            "--last", ge=0, description="Start this many records before the end of each partition."
        ),
    ] = 10,
    from_beginning: Annotated[
        bool, declare_option("--from-beginning", description="Start at the earliest offset.")
    ] = False,
    follow: Annotated[
        bool, declare_option("--follow/--no-follow", description="Wait for new results.")
    ] = True,
    config_path: options.ConfigOption = None,
) -> None:
    """Read results from the output topic. Prints a table, or JSONL when piped."""
    from codeword_streams.kafka.admin import require_topics
    from codeword_streams.kafka.serialization import format_record_id
    from codeword_streams.kafka.topic_reader import tail_topic

    topic = kafka_options.topics.output
    client_factory = kafka_options.create_client_factory()
    require_topics(client_factory, [topic])
    if follow:
        client_factory.retry_policy = client_factory.retry_policy.without_timeout()
        if sys.stderr.isatty():
            print_stderr(f"Following {topic!r}. Press Ctrl-C to stop.")
    write_results = create_result_writer()
    has_rejections = False
    lookback_count = None if from_beginning else last_record_count
    for records in tail_topic(client_factory, topic, lookback_count, follow):
        results = []
        for record in records:
            try:
                results.append(msgspec.json.decode(record.value or b"", type=Result))
            except ValueError, RecursionError:
                print_stderr(f"codeword: skipped {format_record_id(record)}: not a valid result")
                has_rejections = True
        write_results(results)
    if has_rejections:
        raise Exit(ExitCode.REJECTED_ROWS)


@add_kafka_options
def create_topics(
    kafka_options: KafkaOptions,
    partition_count: Annotated[
        int,
        declare_option(
            "--partitions",
            ge=1,
            le=10_000,
            description="Partitions per topic, which is also the maximum number of active workers.",
        ),
    ] = 6,
    replication_factor: Annotated[
        int | None,
        declare_option(
            "--replicas",
            ge=1,
            le=100,
            description="Replication factor. Defaults to the broker's setting.",
        ),
    ] = None,
    config_path: options.ConfigOption = None,
) -> None:
    """Create the input, output and dead-letter topics if they do not exist."""
    from codeword_streams.kafka import admin

    client_factory = kafka_options.create_client_factory()
    created_by_topic = admin.create_topics(
        client_factory, kafka_options.topics, partition_count, replication_factor
    )
    for topic, is_created in created_by_topic.items():
        echo(f"{topic}: {'created' if is_created else 'already exists'}")
