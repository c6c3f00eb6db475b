# /// script
# requires-python = ">=3.14"
# dependencies = [
#     "aiokafka>=0.14,<0.15",  # Faust breaks on 0.15, but does not declare it
#     "faust-streaming>=0.15.6",
#     "numpy>=2.6",
#     "redis>=8.2.1",
#     "torch>=2.16",
#     "transformers>=5.17",  # Faust's upper bound on click excludes later releases
# ]
# ///
"""The Faust + BERT baseline, a naive implementation: Faust, a regex and BERT-base in fp32.

Only speed is compared, so the head is untrained (seeded) and flags 7.5% of the candidates.
"""

import asyncio
import json
import re
from argparse import Namespace
from itertools import batched

import faust
import torch
from common import (
    THREAD_COUNT,
    Candidate,
    Post,
    RandomHead,
    parse_arguments,
    read_terms,
    store_results,
)
from redis import Redis
from transformers import AutoModel, AutoTokenizer

MODEL_NAME = "google-bert/bert-base-uncased"
BATCH_SIZE = 32
# Characters on each side of a term. Without a limit, one long sentence would pad its whole batch.
CONTEXT_CHARS = 200
SENTENCE_END_PATTERN = re.compile(r"(?<=[.!?])\s+|\n")


def compile_terms(terms: set[str]) -> re.Pattern[str]:
    """Return a case-insensitive pattern that matches `terms`, longest first."""
    longest_first = sorted(terms, key=lambda term: (-len(term), term))
    words = "|".join(re.escape(term) for term in longest_first if term[0].isalnum())
    # An emoji matches without word boundaries.
    emoji = [re.escape(term) for term in longest_first if not term[0].isalnum()]
    return re.compile("|".join([rf"(?<!\w)(?:{words})(?!\w)", *emoji]), re.IGNORECASE)


def build_masked_sentence(candidate: Candidate) -> str:
    """Return the sentence that contains `candidate`, with its span replaced by `[MASK]`."""
    post, start, end = candidate
    left = SENTENCE_END_PATTERN.split(post["text"][max(start - CONTEXT_CHARS, 0) : start])[-1]
    right = SENTENCE_END_PATTERN.split(post["text"][end : end + CONTEXT_CHARS])[0]
    return f"{left}[MASK]{right}"


class Scanner:
    """A regex matcher followed by BERT on every candidate."""

    def __init__(self, terms: set[str]) -> None:
        self.pattern = compile_terms(terms)
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL_NAME)
        self.model = AutoModel.from_pretrained(
            MODEL_NAME, dtype=torch.float32, add_pooling_layer=False
        )
        self.head = RandomHead(self.model.config.hidden_size)

    def scan_posts(self, posts: list[Post]) -> dict[str, bytes]:
        """Return the JSON result of each flagged post in `posts`, by key."""
        candidates = [
            Candidate(post, *match.span())
            for post in posts
            for match in self.pattern.finditer(post["text"])
        ]
        if not candidates:
            return {}
        batches = batched(map(build_masked_sentence, candidates), BATCH_SIZE, strict=False)
        hidden_states = torch.cat([self.encode_sentences(list(batch)) for batch in batches])
        return self.head.build_results(candidates, hidden_states.numpy())

    @torch.inference_mode()
    def encode_sentences(self, sentences: list[str]) -> torch.Tensor:
        """Return the last hidden state at the mask token of each of `sentences`."""
        inputs = self.tokenizer(sentences, padding=True, truncation=True, return_tensors="pt")
        mask_indices = (inputs["input_ids"] == self.tokenizer.mask_token_id).int().argmax(1)
        return self.model(**inputs).last_hidden_state[torch.arange(len(sentences)), mask_indices]


def run_worker(arguments: Namespace) -> None:
    """Consume posts from `arguments.input_topic` until the process is terminated."""
    torch.set_num_threads(THREAD_COUNT)
    scanner = Scanner(read_terms(arguments.lexicon))
    redis = Redis.from_url(arguments.redis)
    app = faust.App(
        arguments.group,
        broker=[f"kafka://{broker}" for broker in arguments.brokers.split(",")],
        consumer_auto_offset_reset="earliest",
        broker_commit_interval=0.25,
        key_serializer="raw",
        value_serializer="raw",
        topic_disable_leader=True,
        web_enabled=False,
        datadir=arguments.cache / "faust",
    )
    output_topic = app.topic(arguments.output_topic)

    @app.agent(app.topic(arguments.input_topic))
    async def process_stream(stream: faust.StreamT[bytes]) -> None:
        try:
            # `take` would acknowledge a batch even if handling it raised.
            async for events in stream.noack_take(BATCH_SIZE, within=0.5):
                posts = [json.loads(event.value) for event in events]
                # In a thread, so that commits and heartbeats are not blocked.
                results = await asyncio.to_thread(scanner.scan_posts, posts)
                futures = [
                    await output_topic.send(key=key, value=value) for key, value in results.items()
                ]
                await asyncio.gather(*futures)
                store_results(redis, results)
                for event in events:
                    await stream.ack(event)
        except Exception as error:
            await app.crash(error)  # Faust would restart the agent, and skip the batch

    faust.Worker(app, loglevel="warning", quiet=True).execute_from_commandline()


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    if arguments.prepare:
        Scanner(set())  # downloads the model
    else:
        run_worker(arguments)
