"""Names that an operator's configuration refers to."""

import re
import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]


def test_alerts_keep_titles(assert_snapshot):
    def load_rules(path):
        groups = yaml.safe_load((ROOT / "deploy" / path).read_text())["groups"]
        return [rule for group in groups for rule in group["rules"]]

    severities = {r["alert"]: r["labels"]["severity"] for r in load_rules("prometheus/rules.yml")}
    assert_snapshot("Prometheus alerts", severities)
    uids = {r["title"]: r["uid"] for r in load_rules("grafana/provisioning/alerting/codeword.yml")}
    assert_snapshot("Grafana alerts", uids)


def test_packaging_keeps_extras_and_image_targets():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"].keys() == {"gpu", "train", "trends"}
    assert "codeword" in project["scripts"]
    dockerfile = (ROOT / "deploy" / "Dockerfile").read_text()
    assert {"cpu", "gpu"} <= set(re.findall(r"^FROM .* AS (\w+)", dockerfile, re.MULTILINE))


def test_kubernetes_manifests_keep_config_names():
    manifests = "".join(path.read_text() for path in (ROOT / "k8s" / "base").glob("*.yaml"))
    assert {"codeword-settings", "codeword-secrets"} <= set(
        re.findall(r"name: ([\w-]+)", manifests)
    )
