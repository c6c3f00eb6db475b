import pytest
import torch

from codeword.matching.context_window import Window
from codeword.research.common.text_encoder import Pooling, TextEncoder


@pytest.fixture
def encoder(encoder_name):
    return TextEncoder(encoder_name)


def decode_words(encoder, tokens):
    return encoder.tokenizer.decode(tokens.tolist(), skip_special_tokens=True).split()


def test_tokenize_windows_keeps_term_and_moves_unused_budget_to_other_side(encoder):
    windows = [Window("a b c d ", "x y", " a b c d"), Window("a b c d ", "x", "")]

    batch = encoder.tokenize_windows(windows, 4)

    assert [decode_words(encoder, row) for row in batch.tokens] == [list("cdxyab"), list("abcdx")]
    assert decode_words(encoder, batch.tokens[batch.target_mask]) == list("xyx")


def test_tokenize_windows_treats_literal_mask_token_as_text(encoder):
    batch = encoder.tokenize_windows([Window("[MASK] <mask> ", "x y", " a")], 50, mask_word=True)

    assert ((batch.tokens == encoder.tokenizer.mask_token_id) == batch.target_mask).all()
    assert batch.target_mask.sum() == 1


@pytest.mark.parametrize("pooling", Pooling)
def test_embedding_is_independent_of_batch(encoder, pooling):
    windows = [Window("a b c " * 400, "x", " d"), Window("a ", "y", "")]

    batched = encoder.embed_sequences(encoder.tokenize_windows(windows, 10_000), pooling)

    expected = encoder.embed_sequences(encoder.tokenize_windows(windows[1:], 10_000), pooling)
    torch.testing.assert_close(batched[1:], expected)


def test_freeze_layers_keeps_upper_layers_trainable(encoder):
    encoder.freeze_layers(0.5)

    is_trainable = [next(layer.parameters()).requires_grad for layer in encoder.model.encoder.layer]
    assert is_trainable == [False, True][-len(is_trainable) :]
    assert not encoder.model.get_input_embeddings().weight.requires_grad
