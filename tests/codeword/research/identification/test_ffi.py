import pytest
import torch
from msgspec.structs import replace

from codeword import ignore_progress
from codeword.research.common.corpus import TextCorpus
from codeword.research.common.text_encoder import Pooling, TextEncoder
from codeword.research.common.word_vectors import WordVectors
from codeword.research.identification import BUDGET
from codeword.research.identification.ffi import FfiNetwork
from codeword.research.identification.task import ClozeTask
from codeword.training.data.taxonomy import read_plain_names
from tests.support.research_fixtures import (
    TINY_HYPERPARAMETERS,
    create_run_context,
    interrupt_and_resume,
)

CONFIG = replace(BUDGET, **TINY_HYPERPARAMETERS | {"epoch_count": 3})


@pytest.fixture(scope="module")
def task(paths):
    corpus = TextCorpus((paths["drug"], paths["weapon"]), ignore_progress)
    return ClozeTask(read_plain_names(paths["meanings"]), corpus, corpus.replace_paths([]))


@pytest.fixture(scope="module")
def examples(task):
    training, _ = task.split_train_validation(seed=0)
    return training


@pytest.fixture
def create_network(task, paths):
    def create_network():
        encoder = TextEncoder(paths["encoder"], dropout=True)
        torch.manual_seed(0)
        return FfiNetwork(task, encoder, WordVectors(paths["vectors"]), True, CONFIG.context_tokens)

    return create_network


def test_resumed_training_equals_uninterrupted_run(create_network, examples, tmp_path):
    def train_network(context):
        network = create_network()
        network.fit(examples, CONFIG, context)
        return network

    resumed = interrupt_and_resume(train_network, tmp_path / "resumed", epoch_number=2)

    expected = train_network(create_run_context(tmp_path / "uninterrupted"))
    torch.testing.assert_close(resumed.state_dict(), expected.state_dict(), rtol=0, atol=0)


def test_name_embeddings_are_cached_only_in_evaluation_mode(create_network):
    network = create_network()

    assert network.embed_names() is network.embed_names()
    assert network.train().embed_names().requires_grad


def test_name_embeddings_are_recomputed_after_training_or_checkpoint_load(
    create_network, task, examples, tmp_path
):
    for _ in range(2):  # the second pass trains no epoch, and only loads the final checkpoint
        network = create_network()
        initial_embeddings = network.embed_names()

        network.fit(examples, CONFIG, create_run_context(tmp_path))

        name_tokens = network.encoder.tokenize_phrases(task.most_frequent_names)
        torch.testing.assert_close(
            network.embed_names(), network.encoder(name_tokens, Pooling.FIRST)
        )
        assert not network.embed_names().allclose(initial_embeddings)
