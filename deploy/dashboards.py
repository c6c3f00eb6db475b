"""Build the Grafana dashboards: one for metrics, and one for the runbooks that alerts link to."""

from collections.abc import Mapping
from itertools import count

from grafana_foundation_sdk.builders import common, dashboard, prometheus, text, timeseries
from grafana_foundation_sdk.models.common import DataSourceRef
from grafana_foundation_sdk.models.dashboard import VariableRefresh

from deploy.alerts import DATASOURCE_UID

RUNBOOKS_UID = "codeword-runbooks"
_DATASOURCE = DataSourceRef(type_val="prometheus", uid=DATASOURCE_UID)
_SECONDS_SINCE_SPIKE = "time() - codeword_trends_last_spike_timestamp_seconds"
_JOB_SELECTOR = '{job=~"$job"}'


def _build_rate_query(metric: str, labels: str = "", duration: str = "$__rate_interval") -> str:
    return f"sum by ({labels}) (rate(codeword_{metric}{_JOB_SELECTOR}[{duration}]))"


def _build_gauge_query(aggregation: str, metric: str, labels: str) -> str:
    return f"{aggregation} by ({labels}) (codeword_{metric}{_JOB_SELECTOR})"


def _build_quantile_queries(histogram: str) -> dict[str, str]:
    buckets = _build_rate_query(f"{histogram}_bucket", "le")
    return {
        f"p{percentile}": f"histogram_quantile({percentile / 100}, {buckets})"
        for percentile in (50, 99)
    }


def _build_mean_score_query(duration: str) -> str:
    return " / ".join(
        _build_rate_query(f"flag_score_{suffix}", "category", duration)
        for suffix in ("sum", "count")
    )


# Each panel is a title, a unit, and a mapping from legend to PromQL query.
_PANELS_BY_ROW: dict[str, list[tuple[str, str, dict[str, str]]]] = {
    "Stream": [
        (
            "Throughput",
            "cps",
            {
                "posts": _build_rate_query("posts_total"),
                "candidates": _build_rate_query("candidates_total"),
                "encoded candidates": _build_rate_query("encoded_total"),
            },
        ),
        (
            "Consumer lag",
            "short",
            {"partition {{partition}}": _build_gauge_query("max", "consumer_lag", "partition")},
        ),
        ("Latency (post to commit)", "s", _build_quantile_queries("latency_seconds")),
        ("Dead letters", "cps", {"dead letters": _build_rate_query("dead_letters_total")}),
        (
            "Workers",
            "short",
            {
                "ready": f"sum(codeword_ready{_JOB_SELECTOR})",
                "waiting for {{service}}": _build_gauge_query("sum", "waiting", "service"),
                "reload failed": f"sum(codeword_reload_failed{_JOB_SELECTOR})",
            },
        ),
        (
            "Model and lexicon versions",
            "short",
            {
                "{{model}}, {{lexicon}}": _build_gauge_query(
                    "count", "worker_info", "model, lexicon"
                )
            },
        ),
    ],
    "Flags": [
        (
            "Flag rate by category",
            "cps",
            {"{{category}}": _build_rate_query("flags_total", "category")},
        ),
        (
            "Flag rate by meaning",
            "cps",
            {"{{meaning}}": f"topk(10, {_build_rate_query('flag_meanings_total', 'meaning')} > 0)"},
        ),
        (
            "Flag rate by source",
            "cps",
            {"{{source}}": f"topk(10, {_build_rate_query('flag_sources_total', 'source')} > 0)"},
        ),
        (
            "Score drift (mean flag score)",
            "none",
            {
                "{{category}}, 15m mean": _build_mean_score_query("15m"),
                "{{category}}, 1d mean": _build_mean_score_query("1d"),
            },
        ),
        (
            "Trending terms (flagged posts in the last two windows)",
            "short",
            {"{{term}}": "topk(10, sum by (term) (codeword_trends_term_posts))"},
        ),
        (
            "Spikes in the last hour",
            "short",
            {
                "{{kind}} total": "sum by (kind) (increase(codeword_trends_spikes_total[1h]))",
                "{{kind}} {{name}}": f"({_SECONDS_SINCE_SPIKE} < 3600) * 0 + 1",
            },
        ),
    ],
}


def build_metrics_dashboard() -> dashboard.Dashboard:
    """Return the dashboard of worker and trend metrics, with a `job` filter."""
    job_variable = (
        dashboard.QueryVariable("job")
        .datasource(_DATASOURCE)
        .query("label_values(codeword_ready, job)")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .multi(True)
        .include_all(True)
        .all_value(".*")
    )
    builder = dashboard.Dashboard("Codeword").uid("codeword").refresh("10s").time("now-30m", "now")
    builder.with_variable(job_variable)
    panel_ids = count(1)
    for row_title, panels in _PANELS_BY_ROW.items():
        builder.with_row(dashboard.Row(row_title).id(next(panel_ids)))
        for title, unit, queries in panels:
            panel = (
                timeseries.Panel().title(title).unit(unit).datasource(_DATASOURCE).span(8).height(8)
            )
            panel.id(next(panel_ids)).legend(common.VizLegendOptions().show_legend(True))
            for index, (legend, query) in enumerate(queries.items()):
                target = prometheus.Dataquery().expr(query).legend_format(legend)
                panel.with_target(target.ref_id(chr(ord("A") + index)))
            builder.with_panel(panel)
    return builder


def build_runbook_dashboard(runbooks: Mapping[str, str]) -> dashboard.Dashboard:
    """Return a dashboard with a panel for each title in `runbooks`. Panel ids start at 1."""
    builder = dashboard.Dashboard("Codeword runbooks").uid(RUNBOOKS_UID)
    for panel_id, (title, markdown) in enumerate(runbooks.items(), 1):
        panel = text.Panel().id(panel_id).title(title).content(markdown)
        builder.with_panel(panel.span(12).height(7))
    return builder
