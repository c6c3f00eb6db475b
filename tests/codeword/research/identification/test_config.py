import msgspec

from codeword.research.identification import BUDGET


def test_config_is_encoded_with_public_keys():
    assert msgspec.to_builtins(BUDGET) == {
        "encoder": "sentence-transformers/all-MiniLM-L6-v2",
        "word_encoder": "sentence-transformers/all-MiniLM-L6-v2",
        "pretraining": {
            "most_tokens": 200_000,
            "epochs": 1,
            "row_tokens": 64,
            "batch_size": 16,
            "learning_rate": 5e-5,
        },
        "context_tokens": 20,
        "rows_per_meaning": 150,
        "epochs": 1,
        "batch_size": 32,
        "learning_rate": None,
        "head_rate_factor": 10,
        "warm_up_steps": None,
        "frozen_share": 1 / 3,
        "dropout": False,
        "sentences": 20,
        "seed": 0,
    }
