"""Run the commands of docs/new-category.md verbatim, on a tiny dataset."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from codeword import Detector
from tests.support.cli import CLI_PATH, format_jsonl, parse_jsonl
from tests.support.polling import TIMEOUT_SECONDS
from tests.support.posts import LITERAL_TEXT
from tests.support.synthetic_posts import BACKGROUND_NOUNS, BACKGROUND_TEMPLATES, generate_posts

DOCS_DIRECTORY = Path(__file__).parent.parent / "docs"
DRINK_TEMPLATES = [
    "we drank a glass of {} with dinner",
    "poured myself another {} after work",
    "got drunk on cheap {} at the party",
    "this {} was aged in oak barrels",
    "sipping {} on the porch tonight",
    "the bartender served {} until closing",
    "hungover from drinking {} yesterday",
    "a chilled bottle of {} costs twenty",
]


@pytest.mark.slow
def test_tutorial_adds_category_and_keeps_existing_ones(tmp_path, detector):
    shutil.copytree(DOCS_DIRECTORY / "tutorial", tmp_path, dirs_exist_ok=True)
    drink_names = ["beer", "wine", "whiskey", "vodka", "jungle"]
    drink_posts = generate_posts(drink_names, DRINK_TEMPLATES, 400)
    background_posts = generate_posts(
        [*BACKGROUND_NOUNS, "handle", "jack"], BACKGROUND_TEMPLATES, 300
    )
    corpora = {"drinks": drink_posts + background_posts, "everyday": background_posts}
    for name, texts in corpora.items():
        (tmp_path / f"{name}.jsonl").write_text(format_jsonl(*({"text": text} for text in texts)))
    tutorial = (DOCS_DIRECTORY / "new-category.md").read_text()
    environment = {
        "PATH": f"{CLI_PATH.parent}{os.pathsep}{os.environ['PATH']}",
        "CODEWORD_ROWS": "500",
        "CODEWORD_EPOCHS": "4",
        "CODEWORD_DEVICE": "cpu",
    }

    for script in re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL):
        subprocess.run(
            ["sh", "-ec", script],
            cwd=tmp_path,
            env=os.environ | environment,
            timeout=4 * TIMEOUT_SECONDS,
            check=True,
        )

    flags = [result["flags"][0] for result in parse_jsonl((tmp_path / "flags.jsonl").read_text())]
    assert [(flag["term"], flag["category"]) for flag in flags] == [
        ("vino", "alcohol"),
        ("ice", "drug"),
    ]
    [suggestion, *_] = parse_jsonl((tmp_path / "suggestions.jsonl").read_text())
    assert (suggestion["term"], suggestion["category"]) == ("jungle", "alcohol")

    extended = Detector.load(tmp_path / "with-alcohol", device="cpu")
    assert extended.thresholds.items() > detector.thresholds.items()
    assert extended.scan([LITERAL_TEXT, "our handle needs a new hinge"]) == [[], []]
    # The gate has learned "ice" and not alcohol, so it must route this term to the encoder.
    (tmp_path / "custom.csv").write_text("term,category\nice,alcohol\n")
    reloaded = extended.reload(extra_lexicons=[tmp_path / "custom.csv"])
    initial_count = extended.encoded_count
    extended.scan([LITERAL_TEXT])
    assert extended.encoded_count == initial_count
    reloaded.scan([LITERAL_TEXT])
    assert extended.encoded_count == initial_count + 1
