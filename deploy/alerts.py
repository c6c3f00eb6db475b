"""Alert definitions, and the Prometheus and Grafana rules that are built from them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

DATASOURCE_UID = "prometheus"


class Alert(NamedTuple):
    """An alert that fires once the PromQL `expression` has had results for `pending_period`."""

    title: str
    """Also the heading of its runbook."""
    expression: str
    pending_period: str
    severity: str
    summary: str

    @property
    def name(self) -> str:
        """The rule name: `title` in PascalCase, prefixed with `Codeword`."""
        return "Codeword" + self.title.title().replace(" ", "")


def _build_lag_query(offset: str = "") -> str:
    return f"sum by (job) (codeword_consumer_lag{offset})"


def _build_flag_count_query(duration: str, offset: str = "", labels: str = "job") -> str:
    return f"sum by ({labels}) (increase(codeword_flags_total[{duration}]{offset}))"


def _build_flag_rate_query(duration: str, offset: str = "") -> str:
    post_count = f"sum by (job) (increase(codeword_posts_total[{duration}]{offset}))"
    flag_count = _build_flag_count_query(duration, offset, "job, category")
    return f"({flag_count} / on (job) group_left {post_count})"


ALERTS = [
    Alert(
        "Lag growing",
        f"{_build_lag_query()} > 1000 and {_build_lag_query()} > {_build_lag_query(' offset 5m')}",
        "10m",
        "warning",
        "Consumer lag is above 1,000 records and increasing.",
    ),
    Alert(
        "Worker stalled",
        "time() - codeword_last_progress_timestamp_seconds > 120",
        "1m",
        "critical",
        "A worker has made no progress for over two minutes.",
    ),
    Alert(
        "No worker",
        "absent(codeword_ready)",
        "5m",
        "critical",
        "Prometheus has scraped no worker for five minutes.",
    ),
    Alert(
        "Dead letters",
        "sum by (job) (increase(codeword_dead_letters_total[10m])) > 0",
        "0s",
        "warning",
        "Records were sent to the dead letter queue without being scanned.",
    ),
    *(
        Alert(
            f"{service} down",
            f'max by (job) (codeword_waiting{{service="{service.lower()}"}}) == 1',
            "1m",
            "critical",
            f"{service} is unavailable. Workers are retrying, and process no posts.",
        )
        for service in ("Redis", "Kafka")
    ),
    Alert(
        "Reload failed",
        "max by (job) (codeword_reload_failed) == 1",
        "1m",
        "warning",
        "A modified lexicon or configuration file failed to load.",
    ),
    Alert(
        "Flag spike",
        f"({_build_flag_count_query('10m', labels='job, category')} >= 20"
        f" and {_build_flag_rate_query('10m')}"
        f" > 4 * {_build_flag_rate_query('6h', ' offset 10m')})"
        " or sum by (job, kind) (increase(codeword_trends_spikes_total[10m])) > 0",
        "0s",
        "warning",
        "The flag rate of a category, term, meaning or source is far above its baseline.",
    ),
    Alert(
        "Flags silent",
        # The second condition requires a daily mean of at least 20 flags per 30 minutes.
        f"{_build_flag_count_query('30m')} == 0 and {_build_flag_count_query('1d')} >= 20 * 48",
        "0s",
        "critical",
        "No post has been flagged for 30 minutes.",
    ),
]


def build_prometheus_rules(runbook_urls: Mapping[str, str]) -> dict[str, Any]:
    """Return the Prometheus rule file. `runbook_urls` maps each alert title to a URL."""
    rules = [
        {"alert": alert.name, "expr": alert.expression, **_build_common_fields(alert, runbook_urls)}
        for alert in ALERTS
    ]
    return {"groups": [{"name": "codeword", "rules": rules}]}


def build_grafana_rules(runbook_urls: Mapping[str, str]) -> dict[str, Any]:
    """Return the Grafana provisioning file. `runbook_urls` maps each alert title to a URL."""
    rules = [
        {
            "uid": alert.name.lower(),
            "title": alert.name,
            "condition": "firing",
            "data": _build_grafana_queries(alert),
            "noDataState": "OK",  # as in Prometheus, an empty result does not fire
            "execErrState": "Error",
            **_build_common_fields(alert, runbook_urls),
        }
        for alert in ALERTS
    ]
    group = {"orgId": 1, "name": "codeword", "folder": "Codeword", "interval": "30s"}
    return {"apiVersion": 1, "groups": [group | {"rules": rules}]}


def _build_common_fields(alert: Alert, runbook_urls: Mapping[str, str]) -> dict[str, Any]:
    return {
        "for": alert.pending_period,
        "labels": {"severity": alert.severity},
        "annotations": {"summary": alert.summary, "runbook_url": runbook_urls[alert.title]},
    }


def _build_grafana_queries(alert: Alert) -> list[dict[str, Any]]:
    """Return a query that maps each result of `alert.expression` to 1, and a threshold on it.

    Prometheus fires on any result, whereas Grafana compares the result's value.
    """
    query = {"refId": "query", "expr": f"({alert.expression}) * 0 + 1", "instant": True}
    conditions = [{"evaluator": {"type": "gt", "params": [0]}}]
    threshold = {
        "refId": "firing",
        "type": "threshold",
        "expression": "query",
        "conditions": conditions,
    }
    return [
        {
            "refId": model["refId"],
            "datasourceUid": datasource,
            "relativeTimeRange": {"from": 600, "to": 0},
            "model": model,
        }
        for datasource, model in ((DATASOURCE_UID, query), ("__expr__", threshold))
    ]
