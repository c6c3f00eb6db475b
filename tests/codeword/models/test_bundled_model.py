from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY


def test_bundled_model_is_under_40_mb_and_contains_no_pickle():
    files = list(BUNDLED_MODEL_DIRECTORY.iterdir())
    assert {file.suffix for file in files} <= {".json", ".jsonl", ".csv", ".onnx", ".safetensors"}
    assert sum(file.stat().st_size for file in files) < 40e6
