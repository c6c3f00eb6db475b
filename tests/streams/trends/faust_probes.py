"""Run one probe of Faust's behavior, without a broker, and print its observations as JSON.

Usage: python faust_probes.py PROBE_NAME, with the Python of the environment that has Faust.
"""

import asyncio
import json
import sys
from unittest.mock import patch

import faust
from faust.types import Message

from codeword_streams.trends.faust_workarounds import (
    clear_local_store,
    get_changelog_topic_name,
    get_crash_reason,
    iterate_unacked_batches,
)


def create_message(app, offset, key, value):
    generation_id = app.consumer_generation_id  # a stream drops messages of other generations
    return Message("topic", 0, offset, 0.0, 0, None, key, value, None, generation_id=generation_id)


async def probe_changelog_topic_name(app):
    return {
        "expected": get_changelog_topic_name("app", "table"),
        "actual": app.Table("table").changelog_topic.get_topic_name(),
    }


async def probe_local_store(app):
    table = app.Table("table", key_type=bytes, value_type=bytes)
    event = app.create_event(b"key", b"value", None, create_message(app, 0, b"key", b"value"))
    table.apply_changelog_batch([event])
    size_before = len(table)
    with patch.object(table, "send_changelog") as send_changelog:
        clear_local_store(table)
    return {
        "size_before": size_before,
        "size_after": len(table),
        "changelog_write_count": send_changelog.call_count,
    }


async def probe_crash_reason(app):
    reason_before = get_crash_reason(app)
    await app.tables.recovery.crash(RuntimeError("recovery failed"))
    return {"before": repr(reason_before), "after": repr(get_crash_reason(app))}


async def probe_unacked_batches(app):
    app.flow_control.resume()
    stream = app.channel().stream()
    messages = [create_message(app, offset, None, b"value") for offset in range(3)]
    for message in messages:
        message.incref()
        await stream.channel.deliver(message)
    batches = iterate_unacked_batches(stream, max_records=2, timeout_seconds=0.05)
    batch_sizes, events = [], []
    while len(events) < len(messages):
        batch = await anext(batches)
        batch_sizes.append(len(batch))
        events += batch
    await batches.aclose()
    acked_before = [message.acked for message in messages]
    for event in events:
        await stream.ack(event)
    return {
        "max_batch_size": max(batch_sizes),
        "offsets": [event.message.offset for event in events],
        "acked_before": acked_before,
        "acked_after": [message.acked for message in messages],
    }


async def run_probe(name):
    app = faust.App("app", key_serializer="raw", value_serializer="raw", web_enabled=False)
    app.finalize()
    return await globals()[f"probe_{name}"](app)


if __name__ == "__main__":
    print(json.dumps(asyncio.run(run_probe(sys.argv[1]))))
