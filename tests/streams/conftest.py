import pytest
from playwright.sync_api import sync_playwright

from scripts.executables import find_executable


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_executable("chromium"))
