"""Write the alert rules, the dashboards and the JSON Schemas."""

import argparse
import json
import re
from pathlib import Path

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from codeword import Result
from codeword_streams.api.schemas import PostInput, build_json_schema
from deploy import alerts, dashboards
from scripts import ROOT

_LOCAL_GRAFANA = "http://localhost:3000"
_RUNBOOK = re.compile(r"^## (.+)\n\n((?:(?!## ).*\n)+)", re.MULTILINE)


def render_files(grafana: str = _LOCAL_GRAFANA) -> dict[Path, str]:
    pages = dict(_RUNBOOK.findall((ROOT / "docs" / "runbooks.md").read_text()))
    board = f"{grafana.rstrip('/')}/d/{dashboards.RUNBOOKS_UID}"
    links = {title: f"{board}?viewPanel={number}" for number, title in enumerate(pages, 1)}
    contents: dict[str, object] = {
        "deploy/prometheus/rules.yml": alerts.prometheus_rules(links),
        "deploy/grafana/provisioning/alerting/codeword.yml": alerts.grafana_rules(links),
        "deploy/grafana/dashboards/codeword.json": dashboards.live().build(),
        "deploy/grafana/dashboards/runbooks.json": dashboards.runbooks(pages).build(),
        "docs/schemas/post.schema.json": build_json_schema(PostInput),
        "docs/schemas/result.schema.json": build_json_schema(Result),
    }
    return {ROOT / name: _written(name, content) for name, content in contents.items()}


def _written(name: str, content: object) -> str:
    if name.endswith(".json"):
        return json.dumps(content, cls=JSONEncoder, indent=2) + "\n"
    rules = yaml.safe_dump(content, sort_keys=False, width=100)
    return f"# Written by `python -m deploy.generate`, from deploy/alerts.py.\n{rules}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m deploy.generate", description=__doc__)
    parser.add_argument("--grafana", default=_LOCAL_GRAFANA, help="where runbook links lead")
    for path, content in render_files(parser.parse_args().grafana).items():
        path.write_text(content)
