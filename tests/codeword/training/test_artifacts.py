import shutil

import msgspec
import pytest
from msgspec.structs import replace

from codeword import Detector
from codeword.io.hashing import hash_files
from codeword.models.config import MODEL_FORMAT_VERSION, WEIGHTS_FILE, ModelConfig
from codeword.training.artifacts import ModelWriter, publish_model
from codeword.training.trained_model import TrainedModel
from tests.support.training_fixtures import TINY_MODEL_DIRECTORY

BASE_MODEL = TrainedModel.from_directory(TINY_MODEL_DIRECTORY)


def list_file_names(directory):
    return sorted(path.name for path in directory.iterdir())


def test_finalize_writes_current_format_and_hashes_json_config(tmp_path):
    assert (BASE_MODEL.config.format, BASE_MODEL.config.version) == (1, "ffi-9b6f3f41abd2")

    model = ModelWriter(tmp_path, BASE_MODEL).finalize(BASE_MODEL.config)

    config = ModelConfig.load(tmp_path)
    assert (model.config, config.format) == (config, MODEL_FORMAT_VERSION)
    config_json = msgspec.json.encode(replace(config, version="")).decode()
    expected_version = f"ffi-{hash_files([tmp_path / WEIGHTS_FILE], config_json)}"
    assert Detector.load(tmp_path, device="cpu").model_version == expected_version


def test_finalize_removes_stale_gate_files(tmp_path, write_file):
    write_file("gate.onnx", "stale")
    write_file("gate.safetensors", "stale")

    ModelWriter(tmp_path, BASE_MODEL).finalize(BASE_MODEL.config)

    assert list_file_names(tmp_path) == list_file_names(TINY_MODEL_DIRECTORY)


def test_publish_model_replaces_stale_staging_directory(tmp_path, write_file):
    (tmp_path / "model.partial").mkdir()
    write_file("model.partial/gate.onnx", "stale")

    publish_model(BASE_MODEL, tmp_path / "model")

    assert list_file_names(tmp_path) == ["model"]
    assert list_file_names(tmp_path / "model") == list_file_names(TINY_MODEL_DIRECTORY)


def test_publish_model_leaves_nothing_when_rename_fails(tmp_path):
    output_directory = shutil.copytree(TINY_MODEL_DIRECTORY, tmp_path / "model")

    with pytest.raises(OSError, match="not empty"):
        publish_model(BASE_MODEL, output_directory)

    assert list_file_names(tmp_path) == ["model"]
