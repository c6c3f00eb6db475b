import msgspec
import pytest
from msgspec.structs import replace

from codeword.research.detection.config import BUDGET, build_member_configs


@pytest.mark.parametrize(
    ("system", "expected_seeds"),
    [
        ("ensemble", {"final": 7, "final_sense": 8, "final_knn": 9}),
        ("final_knn", {"final_knn": 9}),
        ("Term", {"term": 7}),
    ],
)
def test_member_configs_offset_seed_by_ensemble_index(system, expected_seeds):
    configs = build_member_configs(system, replace(BUDGET, seed=7))

    assert configs == {name: replace(BUDGET, seed=seed) for name, seed in expected_seeds.items()}


def test_config_is_encoded_with_public_keys():
    assert msgspec.to_builtins(BUDGET) == {
        "encoder": "sentence-transformers/all-MiniLM-L6-v2",
        "context_tokens": 40,
        "epochs": 3,
        "batch_size": 16,
        "learning_rate": None,
        "head_rate_factor": 10,
        "frozen_share": 0.5,
        "label_smoothing": 0.1,
        "balances_classes": True,
        "dropout": False,
        "keeps_best_epoch": False,
        "seed": 0,
    }
