# /// script
# requires-python = ">=3.14"
# dependencies = [
#     "ahocorasick-rs>=1.0.4",
#     "huggingface-hub>=2.9",
#     "msgspec>=0.23",
#     "numpy>=2.6",
#     "onnx>=1.24",
#     "onnxruntime>=1.32",
#     "quixstreams>=3.28.2",
#     "redis[hiredis]>=8.2.1",
#     "sympy>=1.14",  # for onnxruntime's transformer optimizer
#     "tokenizers>=1.0.1",
# ]
# ///
"""The Quix + MiniLM baseline, a tuned implementation from off-the-shelf libraries.

It uses Quix Streams, Aho-Corasick, and MiniLM-L6 as int8 ONNX on every candidate. Only speed is
compared, so the head is untrained (seeded) and flags 7.5% of the candidates.
"""

import signal
from argparse import Namespace

import msgspec
from common import Candidate, Post, RandomHead, parse_arguments, read_terms, store_results
from minilm_encoder import HIDDEN_SIZE, MiniLmEncoder
from quixstreams import Application
from quixstreams.kafka import Producer
from redis import Redis
from term_matcher import AhoCorasickMatcher

# Large enough for length sorting to reduce padding, and small enough to commit about every second.
POLL_BATCH_SIZE = 256


def send_results(producer: Producer, topic: str, results: dict[str, bytes]) -> None:
    """Produce `results` to `topic`, and block until the broker acknowledges every record."""
    errors: list[object] = []
    for key, record in results.items():
        producer.produce(topic, record, key, on_delivery=lambda error, _: errors.append(error))
    if producer.flush() or any(error is not None for error in errors):
        raise RuntimeError(
            f"failed to deliver a batch of {len(results)} results to topic {topic!r}"
        )


def run_worker(arguments: Namespace) -> None:
    """Consume posts from `arguments.input_topic` until SIGTERM or SIGINT."""
    matcher = AhoCorasickMatcher(read_terms(arguments.lexicon))
    encoder, head = MiniLmEncoder(arguments.cache), RandomHead(HIDDEN_SIZE)
    decode_post = msgspec.json.Decoder(Post).decode
    redis = Redis.from_url(arguments.redis)
    app = Application(
        arguments.brokers,
        consumer_group=arguments.group,
        auto_offset_reset="earliest",
        consumer_extra_config={"enable.auto.offset.store": True},
        loglevel="WARNING",
    )
    stop_signals: list[int] = []
    for signal_number in signal.SIGTERM, signal.SIGINT:
        signal.signal(signal_number, lambda received, _: stop_signals.append(received))

    # Quix's data frames process one message at a time. Its consumer returns whole batches.
    with app.get_consumer(auto_commit_enable=False) as consumer, app.get_producer() as producer:
        consumer.subscribe([arguments.input_topic])
        while not stop_signals:
            messages = consumer.consume(POLL_BATCH_SIZE, timeout=0.05)
            if not messages:
                continue
            if error := next(filter(None, (message.error() for message in messages)), None):
                raise RuntimeError(error)
            posts = [decode_post(message.value()) for message in messages]
            candidates = [
                Candidate(post, *span)
                for post in posts
                for span in matcher.find_spans(post["text"])
            ]
            results = head.build_results(candidates, encoder.encode_candidates(candidates))
            send_results(producer, arguments.output_topic, results)
            store_results(redis, results)
            # An asynchronous commit reads the offsets later, and could include the next batch.
            consumer.commit(asynchronous=False)


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    if arguments.prepare:
        MiniLmEncoder(arguments.cache)  # exports the model
    else:
        run_worker(arguments)
