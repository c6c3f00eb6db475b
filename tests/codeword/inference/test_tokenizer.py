from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.inference.tokenizer import WindowTokenizer
from codeword.matching.context_window import Window
from codeword.models.config import TOKENIZER_FILE, ModelConfig

LAYOUT = ModelConfig.load(BUNDLED_MODEL_DIRECTORY).tokens
WINDOW_TOKENIZER = WindowTokenizer(BUNDLED_MODEL_DIRECTORY, LAYOUT)
REFERENCE_TOKENIZER = Tokenizer.from_file(str(BUNDLED_MODEL_DIRECTORY / TOKENIZER_FILE))
CONTEXTS = st.lists(st.text("xyzq019.,'-日❄", min_size=1, max_size=6), max_size=45).map(" ".join)


def encode_window(*window):
    batch = WINDOW_TOKENIZER.encode([Window(*window)])
    return batch.tokens[0, : batch.lengths[0]].tolist(), batch.target_mask[0].nonzero()[0].tolist()


@given(CONTEXTS, CONTEXTS)
def test_encode_matches_reference_tokenizer(left_text, right_text):
    left, [word], right = (
        REFERENCE_TOKENIZER.encode(text, add_special_tokens=False).ids
        for text in (left_text, "ice", right_text)
    )
    left = left[-max(16, 32 - len(right)) :]
    right = right[: 32 - len(left)]
    expected = [LAYOUT.start, *left, LAYOUT.mask, word, *right, LAYOUT.separator]
    assert encode_window(left_text, "ice", right_text) == (expected, [len(left) + 1, len(left) + 2])


def test_encode_spends_no_token_budget_on_identity_terms():
    filler = "so it goes " * 10
    with_identity_terms = encode_window(
        f"{filler}an asian gay-friendly ", "ice", f" (muslims) {filler}"
    )
    assert with_identity_terms == encode_window(f"{filler}a friendly ", "ice", f" () {filler}")
