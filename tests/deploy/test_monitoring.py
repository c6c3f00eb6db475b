import json
import math
import subprocess
import sys
import time

import httpx
import pytest
import yaml

from deploy.alerts import ALERTS
from deploy.generate import render_files
from scripts import ROOT
from scripts.executables import find_executable
from scripts.services import HOST, Server, find_free_port
from tests.support.cli import CLI_PATH
from tests.support.polling import wait_until
from tests.support.posts import CODED_TEXT

PROMETHEUS_DIRECTORY = ROOT / "deploy" / "prometheus"
GRAFANA_DIRECTORY = ROOT / "deploy" / "grafana"


def load_panels(dashboard):
    path = GRAFANA_DIRECTORY / "dashboards" / f"{dashboard}.json"
    return json.loads(path.read_text())["panels"]


def load_grafana_alerts():
    path = GRAFANA_DIRECTORY / "provisioning" / "alerting" / "codeword.yml"
    return yaml.safe_load(path.read_text())["groups"][0]["rules"]


def test_generated_files_are_current():
    stale_files = [
        path.name for path, content in render_files().items() if path.read_text() != content
    ]

    assert not stale_files, "run `python -m deploy.generate`"


@pytest.mark.integration
@pytest.mark.parametrize("arguments", ["check config prometheus.yml", "test rules rules.test.yml"])
def test_promtool_accepts_config_and_rule_tests(arguments):
    command = [find_executable("promtool"), *arguments.split()]

    result = subprocess.run(command, cwd=PROMETHEUS_DIRECTORY, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr


def test_alerts_have_rule_tests_and_runbook_links():
    titles = {str(panel["id"]): panel["title"] for panel in load_panels("runbooks")}

    links = [rule["annotations"]["runbook_url"] for rule in load_grafana_alerts()]

    assert [titles[link.rpartition("=")[2]] for link in links] == [alert.title for alert in ALERTS]
    assert all(
        alert.name in (PROMETHEUS_DIRECTORY / "rules.test.yml").read_text() for alert in ALERTS
    )


@pytest.mark.integration
def test_prometheus_returns_data_for_every_dashboard_query(kafka_harness, tmp_path):
    kafka_harness.create_topics()
    past_posts = [
        {"text": CODED_TEXT, "created_at": int(time.time()) - 5 * index}
        for index in range(30, 4, -1)
    ]
    kafka_harness.produce(
        *past_posts,
        *({"text": CODED_TEXT, "source": f"forum {index}"} for index in range(300)),
        b"{",
    )
    worker, trends = kafka_harness.start_worker(), kafka_harness.start_trends("--window", 5)
    producer = kafka_harness.start(
        sys.executable, "-m", "codeword_streams.demo_producer", stdout=subprocess.PIPE
    )
    kafka_harness.start(
        CLI_PATH, "send", "-", *kafka_harness.options, stdin=producer.process.stdout
    )
    jobs = [
        {"job_name": job, "static_configs": [{"targets": [f"{HOST}:{process.port}"]}]}
        for job, process in (("codeword", worker), ("codeword-trends", trends))
    ]
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": jobs}
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = find_free_port()
    command = [find_executable("prometheus"), f"--web.listen-address={HOST}:{port}"]
    # Debian's build has different defaults for these paths.
    command += ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    pending_queries = [
        target["expr"] for panel in load_panels("codeword") for target in panel.get("targets", [])
    ]

    def query_values(query):
        query = query.replace("$job", ".*").replace("$__rate_interval", "1m")
        response = httpx.get(
            f"http://{HOST}:{port}/api/v1/query", params={"query": query}, trust_env=False
        )
        assert response.status_code in (200, 503), response.text
        results = response.json()["data"]["result"] if response.is_success else []
        return [value for series in results if not math.isnan(value := float(series["value"][1]))]

    def all_queries_have_data():
        pending_queries[:] = [query for query in pending_queries if not query_values(query)]
        return not pending_queries

    assert len(pending_queries) > 15
    with Server("Prometheus", port, command, tmp_path):
        wait_until(all_queries_have_data)
        kafka_harness.produce(b"{")
        queries = {
            rule["title"]: rule["data"][0]["model"]["expr"] for rule in load_grafana_alerts()
        }
        wait_until(lambda: query_values(queries["CodewordDeadLetters"]) == [1])
        assert {title for title in queries if query_values(queries[title])} <= {
            "CodewordDeadLetters",
            "CodewordFlagSpike",
        }
        assert query_values("count(codeword_flag_sources_total)") == [52]
