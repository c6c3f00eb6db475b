from functools import partial

import torch
from msgspec.structs import replace
from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling

from codeword.matching.context_window import Window
from codeword.research.common.mlm_pretraining import (
    PretrainingConfig,
    compute_mlm_loss,
    pretrain_encoder,
)
from codeword.research.common.text_encoder import TextEncoder
from tests.support.research_fixtures import create_run_context, interrupt_and_resume

TEXTS = ["a b c", "d x y"] * 200
CONFIG = PretrainingConfig(
    max_tokens=None, epoch_count=8, sequence_length=6, batch_size=16, learning_rate=5e-3
)


def test_pretraining_learns_to_predict_masked_tokens(encoder_name, tmp_path):
    encoder = pretrain_encoder(encoder_name, TEXTS, CONFIG, False, create_run_context(tmp_path))

    windows = [Window("a ", "d", " c"), Window("d ", "d", " y")]
    batch = encoder.tokenize_windows(windows, 4, mask_word=True)
    logits, target_mask, _ = encoder.encode_tokens(batch)
    assert encoder.tokenizer.decode(logits[target_mask.bool()].argmax(1)).split() == ["b", "x"]


def test_resumed_pretraining_equals_uninterrupted_run(encoder_name, tmp_path):
    config = replace(CONFIG, max_tokens=200, epoch_count=3)
    train = partial(pretrain_encoder, encoder_name, TEXTS, config, True)

    resumed = interrupt_and_resume(train, tmp_path / "resumed", epoch_number=2)

    expected = train(create_run_context(tmp_path / "uninterrupted"))
    torch.testing.assert_close(resumed.state_dict(), expected.state_dict(), rtol=0, atol=0)


def test_mlm_loss_equals_loss_from_logits_at_all_positions(encoder_name):
    encoder = TextEncoder(encoder_name, model_class=AutoModelForMaskedLM)
    sequences = encoder.tokenizer(TEXTS[:32], return_tensors="pt")["input_ids"]
    torch.manual_seed(0)

    loss = compute_mlm_loss(encoder, sequences[:, 1:-1])

    torch.manual_seed(0)
    batch = DataCollatorForLanguageModeling(encoder.tokenizer)(list(sequences))
    torch.testing.assert_close(loss, encoder.model(**batch).loss)


def test_mlm_loss_and_gradients_are_zero_when_nothing_is_masked(encoder_name):
    encoder = TextEncoder(encoder_name, model_class=AutoModelForMaskedLM)
    separators = torch.full((2, 3), encoder.tokenizer.sep_token_id)  # never masked

    loss = compute_mlm_loss(encoder, separators)
    loss.backward()

    assert loss == 0
    assert not any(parameter.grad.any() for parameter in encoder.parameters())
