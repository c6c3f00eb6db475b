import pytest

from tests.support.research_fixtures import write_identification_files


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return write_identification_files(tmp_path_factory.mktemp("identification"))
