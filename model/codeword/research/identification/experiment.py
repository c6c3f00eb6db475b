"""Run the FFI paper's experiments, for each category and each mixture of categories."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations
from pathlib import Path

from msgspec.structs import replace

from codeword.errors import InputError
from codeword.inference.backends.base import Device
from codeword.names import resolve_name
from codeword.progress import ProgressCallback
from codeword.research.common.corpus import TextCorpus
from codeword.research.common.resources import SharedResources
from codeword.research.common.result_cache import ResultCache
from codeword.research.identification.config import IdentificationConfig
from codeword.research.identification.evaluation_sets import (
    EvaluationSet,
    read_coded_examples,
    read_slang,
)
from codeword.research.identification.report import (
    EvaluationProtocol,
    ExperimentResult,
    IdentificationReport,
)
from codeword.research.identification.systems import (
    FFI,
    POOLED,
    SYSTEMS,
    SystemResult,
    evaluate_system,
)
from codeword.research.identification.task import ClozeTask
from codeword.training.data.taxonomy import group_by_category, read_plain_names

log = logging.getLogger(__name__)

_MULTI_SEED_SYSTEMS = ("bert_ft", FFI)
_SEED_COUNT = 3


@dataclass(frozen=True, kw_only=True)
class ExperimentInputs:
    """The input files of an identification experiment, and the systems to run."""

    meanings: Path
    corpora: Mapping[str, Sequence[Path]]
    """The corpus files of each category."""
    background: Sequence[Path] = ()
    slang: Path | None = None
    labels: Path | None = None
    vectors: Path | None = None
    systems: Sequence[str] = ()
    """By default all systems, some with several seeds."""

    def get_seed_counts(self, protocol: EvaluationProtocol, is_mixture: bool) -> dict[str, int]:
        """Return the number of seeds of each system to run for `protocol` and `is_mixture`."""
        if self.systems:
            return {resolve_name(system, SYSTEMS, "system"): 1 for system in self.systems}
        if is_mixture:
            return {FFI: 1, POOLED: 1}
        seed_count = _SEED_COUNT if protocol is EvaluationProtocol.SLANG else 1
        return {system: seed_count if system in _MULTI_SEED_SYSTEMS else 1 for system in SYSTEMS}


def run_experiment(
    inputs: ExperimentInputs,
    config: IdentificationConfig,
    output_directory: Path,
    device: Device,
    progress: ProgressCallback,
) -> IdentificationReport:
    """Evaluate the systems on `inputs` with `config`, and write the report to `output_directory`.

    Completed runs are cached in `output_directory`, so the same call resumes.
    """
    if not (inputs.slang or inputs.labels):
        raise InputError("evaluation requires `slang`, `labels` or both, got neither")
    corpus = TextCorpus(tuple(chain.from_iterable(inputs.corpora.values())), progress)
    result_cache = ResultCache(output_directory / "runs", device, progress)
    resources = SharedResources(
        corpus=corpus,
        vectors_path=inputs.vectors,
        encoder_name=config.encoder,
        pretraining=config.pretraining,
        dropout=config.dropout,
        result_cache=result_cache,
    )
    experiments = []
    for protocol, categories, task, evaluation_set in list(_build_tasks(inputs, config, corpus)):
        log.info("Evaluating %s with the protocol %s", " + ".join(categories), protocol)
        dependencies = (
            task.plain_names,
            task.corpus.content_hash,
            task.background.content_hash,
            resources.content_hash,
            config,
            evaluation_set.windows,
            evaluation_set.is_correct.tobytes(),
        )
        evaluate = partial(evaluate_system, task, evaluation_set, resources)
        results_by_system = {
            system: [
                result_cache.get_or_compute(
                    f"{system}-seed{seed}-{protocol}",
                    dependencies,
                    SystemResult,
                    partial(evaluate, system, replace(config, seed=seed)),
                )
                for seed in range(config.seed, config.seed + seed_count)
            ]
            for system, seed_count in inputs.get_seed_counts(protocol, len(categories) > 1).items()
        }
        meanings = [sense.meaning or "" for sense in task.senses]
        baseline = evaluation_set.compute_majority_baseline()
        experiments.append(
            ExperimentResult(protocol, categories, meanings, baseline, results_by_system)
        )
    if not experiments:
        raise InputError(
            "the evaluation set is empty: no `slang` term occurs in the corpus, and `labels` has "
            f"no coded label in the categories {list(inputs.corpora)}"
        )
    report = IdentificationReport(experiments, config)
    report.write_files(output_directory)
    return report


def _build_tasks(
    inputs: ExperimentInputs, config: IdentificationConfig, full_corpus: TextCorpus
) -> Iterator[tuple[EvaluationProtocol, list[str], ClozeTask, EvaluationSet]]:
    """Yield the tasks that have a non-empty evaluation set: single categories, then mixtures."""
    all_names = read_plain_names(inputs.meanings)
    names_by_protocol = {
        EvaluationProtocol.SLANG: read_plain_names(inputs.meanings, paper_only=True),
        EvaluationProtocol.LABELED: all_names,
    }
    known_categories = group_by_category(all_names)
    paths_by_category = {
        resolve_name(category, known_categories, "category"): paths
        for category, paths in inputs.corpora.items()
    }
    slang = read_slang(inputs.slang, all_names) if inputs.slang else None
    examples = read_coded_examples(inputs.labels, all_names) if inputs.labels else None
    background = full_corpus.replace_paths(inputs.background)
    for category_count in range(1, len(paths_by_category) + 1):
        is_slang_evaluated = category_count == 1 or examples is None
        for categories in combinations(paths_by_category, category_count):
            corpus = full_corpus.replace_paths(
                path for category in categories for path in paths_by_category[category]
            )
            for protocol, names in names_by_protocol.items():
                task_names = {
                    sense: names[sense] for sense in names if sense.category in categories
                }
                task = ClozeTask(task_names, corpus, background)
                if protocol is EvaluationProtocol.LABELED and examples is not None:
                    evaluation_set = EvaluationSet.from_examples(task, examples)
                elif protocol is EvaluationProtocol.SLANG and slang and is_slang_evaluated:
                    max_per_term = config.max_sentences_per_term
                    evaluation_set = EvaluationSet.from_slang(task, slang, max_per_term)
                else:
                    continue
                if evaluation_set.windows:
                    yield protocol, list(categories), task, evaluation_set
