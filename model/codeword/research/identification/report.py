"""Render the identification results as JSON, tables and plots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import astuple

from codeword.research.common.metrics import Estimate
from codeword.research.common.plots import write_interval_plot, write_tsne_plot
from codeword.research.common.tables import Cell, Table, write_results
from codeword.research.identification.config import IdentificationConfig
from codeword.research.identification.evaluation_sets import IdentificationMetrics, TopKAccuracy
from codeword.research.identification.probing import ProbeResults
from codeword.research.identification.systems import FFI, SystemResult

_PUBLISHED_DRUG_ACCURACY = {
    "word2vec": (0.07, 0.14, 0.21),
    "selfedi": (0.20, 0.31, 0.38),
    "bert_pre": (0.21, 0.26, 0.33),
    "bert_ft": (0.25, 0.33, 0.40),
    "ffi_fusion": (0.27, 0.36, 0.38),
    "ffi_diff": (0.29, 0.37, 0.40),
    "ffi": (0.31, 0.39, 0.43),
}
_METRIC_NAMES = ["Acc@1", "Acc@2", "Acc@3"]


class EvaluationProtocol(StrEnum):
    """The source of an evaluation set. The values appear in `results.json`."""

    SLANG = "slang"
    """The paper's protocol, over the paper's meanings."""
    LABELED = "uses"
    """Occurrences that are labeled as coded, over all meanings."""


@dataclass(frozen=True)
class ExperimentResult:
    """The results of all systems for one protocol and one set of categories."""

    protocol: EvaluationProtocol
    categories: list[str]
    meanings: list[str]
    majority_baseline: IdentificationMetrics
    results_by_system: dict[str, list[SystemResult]]
    """One result per seed."""

    @property
    def title(self) -> str:
        """The categories and the protocol, for tables and plots."""
        is_slang = self.protocol is EvaluationProtocol.SLANG
        protocol_name = "the paper's protocol" if is_slang else "coded uses"
        return f"{' + '.join(self.categories)}, {protocol_name}"

    @property
    def mean_metrics(self) -> dict[str, IdentificationMetrics]:
        """Each system's metrics averaged over its seeds, and those of the majority baseline."""
        return {
            system: IdentificationMetrics(
                _average_accuracy([result.metrics.by_occurrence for result in results]),
                _average_accuracy([result.metrics.by_term for result in results]),
            )
            for system, results in self.results_by_system.items()
        } | {"majority": self.majority_baseline}

    @property
    def probes(self) -> ProbeResults | None:
        """The probes of FFI's first seed, if FFI was run."""
        return self.results_by_system[FFI][0].probes if FFI in self.results_by_system else None

    def get_published_accuracy(self, system: str) -> Sequence[float]:
        """Return the paper's Acc@1 to Acc@3 for `system`, or () if they are not comparable."""
        is_comparable = self.protocol is EvaluationProtocol.SLANG and self.categories == ["drug"]
        return _PUBLISHED_DRUG_ACCURACY.get(system, ()) if is_comparable else ()

    def build_table(self) -> Table:
        """Return the accuracy table, with one row per system."""
        baseline = self.majority_baseline
        title = f"{self.title}: {len(self.meanings)} meanings, {baseline.by_term.count:,} terms"
        if self.protocol is EvaluationProtocol.LABELED:
            header = ["System", "Acc@1 by use", "@2", "@3", "Acc@1 by term", "@2", "@3"]
            rows: list[list[Cell]] = [
                [system, *_to_cells(metrics.by_occurrence), *_to_cells(metrics.by_term)]
                for system, metrics in self.mean_metrics.items()
            ]
            return Table(f"{title}, {baseline.by_occurrence.count:,} uses", header, rows)
        rows = []
        for system, metrics in self.mean_metrics.items():
            results = self.results_by_system.get(system, ())
            values = [result.metrics.by_term.accuracy[0].value for result in results]
            per_seed = ", ".join(f"{value:.3f}" for value in values) if len(values) > 1 else None
            published = " / ".join(f"{value:.2f}" for value in self.get_published_accuracy(system))
            rows.append([system, *_to_cells(metrics.by_term), per_seed, published])
        return Table(title, ["System", *_METRIC_NAMES, "Acc@1 of each seed", "Published"], rows)

    def build_summary(self) -> dict[str, Any]:
        """Return this result's entry of `results.json`."""
        summary = {
            "basis": self.protocol,
            "categories": self.categories,
            "systems": self.mean_metrics,
        }
        if probes := self.probes:
            summary["ffi"] = {
                "on_plain_names": probes.validation_ablation,
                "on_trial": probes.evaluation_ablation,
                "mean_cosine": {
                    phase: {
                        "names": snapshot.name_cosine,
                        "individualized": snapshot.meaning_cosine,
                    }
                    for phase, snapshot in probes.snapshots.items()
                },
            }
        return summary


@dataclass(frozen=True)
class IdentificationReport:
    """The results for every protocol and set of categories, and the config that produced them."""

    experiments: list[ExperimentResult]
    config: IdentificationConfig

    def build_summary(self) -> dict[str, Any]:
        """Return the content of `results.json`.

        The top-level accuracy is by term, in the first experiment, of FFI or else the first system.
        """
        first = self.experiments[0]
        system = FFI if FFI in first.results_by_system else next(iter(first.results_by_system))
        by_term = first.mean_metrics[system].by_term
        estimates = zip(_METRIC_NAMES, by_term.accuracy, strict=True)
        return {
            "system": system,
            "terms": by_term.count,
            **{name.lower(): estimate.value for name, estimate in estimates},
            "experiments": [experiment.build_summary() for experiment in self.experiments],
            "settings": self.config,
        }

    def build_tables(self) -> Iterator[Table]:
        """Yield the accuracy tables, and then the tables of FFI's probes if FFI was run."""
        yield from (experiment.build_table() for experiment in self.experiments)
        probes_by_title = {
            experiment.title: probes
            for experiment in self.experiments
            if (probes := experiment.probes)
        }
        if not probes_by_title:
            return
        yield Table(
            "What FFI reads: Acc@1 by use, with one input taken from another row",
            ["Run", "Rows", "As it is", "Other context", "Other word", "Unmoved by context"],
            [
                [title, dataset_name, *astuple(ablation)]
                for title, probes in probes_by_title.items()
                for dataset_name, ablation in (
                    ("plain names", probes.validation_ablation),
                    ("slang", probes.evaluation_ablation),
                )
            ],
        )
        yield Table(
            "Mean cosine between FFI's meanings",
            ["Run", "Training", "Plain names", "Individualized"],
            [
                [title, phase, snapshot.name_cosine, snapshot.meaning_cosine]
                for title, probes in probes_by_title.items()
                for phase, snapshot in probes.snapshots.items()
            ],
        )

    def write_files(self, output_directory: Path) -> None:
        """Write the summary, the tables and the first experiment's plots to `output_directory`."""
        write_results(output_directory, self.build_summary(), self.build_tables())
        first = self.experiments[0]
        values_by_system = {
            system: (
                metrics.by_term.accuracy[0],
                next(iter(first.get_published_accuracy(system)), None),
            )
            for system, metrics in first.mean_metrics.items()
        }
        title = f"Acc@1 by term: {first.title}"
        write_interval_plot(output_directory / "accuracy.svg", title, values_by_system)
        if probes := first.probes:
            panels = {
                f"u, {phase} training": (snapshot.meaning_embeddings, first.meanings)
                for phase, snapshot in probes.snapshots.items()
            } | {
                f"H, {phase} training": (snapshot.fused_features, snapshot.fused_feature_labels)
                for phase, snapshot in probes.snapshots.items()
            }
            write_tsne_plot(output_directory / "tsne.svg", panels)


def _average_accuracy(per_seed: Sequence[TopKAccuracy]) -> TopKAccuracy:
    values = [[astuple(estimate) for estimate in top_k.accuracy] for top_k in per_seed]
    means = np.mean(values, axis=0).round(4).tolist()
    return TopKAccuracy(per_seed[0].count, [Estimate(*mean) for mean in means])


def _to_cells(top_k: TopKAccuracy) -> list[Cell]:
    """Return the cells of `top_k`. Only Acc@1 has an interval, which suffices to show the noise."""
    top_1, *others = top_k.accuracy
    return [top_1, *(estimate.value for estimate in others)]
