import pytest

from codeword import ignore_progress
from codeword.research.detection import load_dataset, read_passages
from tests.support.research_fixtures import write_detection_files


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("detection")


@pytest.fixture(scope="module")
def encoder_name(data_directory):
    return write_detection_files(data_directory)


@pytest.fixture(scope="module")
def dataset(data_directory, encoder_name):
    corpora = (data_directory / "corpus.txt",)
    return load_dataset(
        data_directory, ignore_progress, corpora=corpora, sentence_encoder=encoder_name
    )


@pytest.fixture(scope="module")
def dev_passages(dataset):
    return read_passages(dataset.labels_file.with_name("dev_split.csv"))
