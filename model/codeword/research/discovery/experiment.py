"""Run each discovery system with an empty lexicon, and measure its precision on known slang."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import msgspec
from msgspec.structs import replace
from transformers import AutoModelForMaskedLM

from codeword.detector import Detector
from codeword.discovery import discover
from codeword.discovery.filters import is_eligible_term
from codeword.errors import InputError
from codeword.inference.backends.base import Device
from codeword.inference.backends.selection import resolve_device
from codeword.io.csv_reader import read_strict_rows
from codeword.io.label_reader import read_labels
from codeword.matching.matcher import to_term_key
from codeword.names import resolve_name
from codeword.progress import ProgressCallback
from codeword.research.common.corpus import TextCorpus
from codeword.research.common.resources import SharedResources
from codeword.research.common.result_cache import ResultCache
from codeword.research.common.tables import Table, write_results
from codeword.research.discovery import baselines
from codeword.research.identification.config import BUDGET, PAPER
from codeword.training.trainer import RunContext

_CUTOFFS = (10, 20, 50, 100)


@dataclass(frozen=True, kw_only=True)
class ExperimentInputs:
    """The input files of a discovery experiment, and the parameters of its MLM baseline."""

    corpora: tuple[Path, ...]
    slang: Path
    category: str
    background: tuple[Path, ...] = ()
    labels: Path | None = None
    model: Path | None = None
    vectors: Path | None = None
    encoder: str = PAPER.encoder
    pretraining_tokens: int = 100_000
    max_contexts: int = 2_000


class RankingResult(msgspec.Struct):
    """A system's top terms, and their precision at each cutoff."""

    terms: list[str]
    precision: dict[int, float]
    """A term is relevant if it is in the slang list or has a coded label."""
    precision_on_list: dict[int, float]
    """A term is relevant only if it is in the slang list."""


class DiscoveryReport(msgspec.Struct):
    """The content of `results.json`."""

    systems: dict[str, RankingResult]

    def build_tables(self) -> list[Table]:
        """Return one precision table for each definition of relevance."""
        header = ["System", *(f"P@{cutoff}" for cutoff in _CUTOFFS)]
        results = self.systems.items()
        return [
            Table(
                "Hits in the slang list or the labels",
                header,
                [[system, *result.precision.values()] for system, result in results],
            ),
            Table(
                "Hits in the list alone",
                header,
                [[system, *result.precision_on_list.values()] for system, result in results],
            ),
        ]


def run_experiment(
    inputs: ExperimentInputs, output_directory: Path, device: Device, progress: ProgressCallback
) -> DiscoveryReport:
    """Evaluate every system on `inputs`, and write the report to `output_directory`."""
    device, _ = resolve_device(device)
    detector = Detector.load(
        inputs.model,
        lexicon=os.devnull,
        plain_names=True,
        categories=[inputs.category],
        device=device,
    )
    category = resolve_name(inputs.category, detector.categories, "category")
    slang_rows = read_strict_rows(inputs.slang, ["term"])
    listed_terms = {to_term_key(row.cells["term"]) for row in slang_rows}
    relevant_terms = listed_terms | {
        to_term_key(label.text[label.start : label.end])
        for label in (read_labels(inputs.labels) if inputs.labels else ())
        if label.coded and label.category == category
    }
    corpus = TextCorpus(inputs.corpora, progress)
    result_cache = ResultCache(output_directory / "runs", device, progress)
    rankings = _compute_baseline_rankings(inputs, corpus, detector, result_cache)
    suggestions = discover(detector, corpus.texts, max(_CUTOFFS), progress).suggestions
    rankings["codeword"] = [suggestion.term for suggestion in suggestions]
    results = {
        system: RankingResult(
            terms,
            _compute_precision(terms, relevant_terms),
            _compute_precision(terms, listed_terms),
        )
        for system, terms in rankings.items()
    }
    report = DiscoveryReport(results)
    write_results(output_directory, report, report.build_tables())
    return report


def _compute_precision(ranking: Sequence[str], relevant_terms: set[str]) -> dict[int, float]:
    return {k: len(relevant_terms.intersection(ranking[:k])) / k for k in _CUTOFFS}


def _compute_baseline_rankings(
    inputs: ExperimentInputs, corpus: TextCorpus, detector: Detector, result_cache: ResultCache
) -> dict[str, list[str]]:
    entries = detector.lexicon.entries
    plain_names = [key for key, entry in entries.items() if entry.senses]
    occurrences = corpus.sample_occurrences(plain_names)
    windows = [window for name in plain_names for window in occurrences[name]]
    if not windows:
        raise InputError(
            f"{corpus} must contain plain names of the category {inputs.category!r}, got 0"
        )
    windows = Random(0).sample(windows, min(len(windows), inputs.max_contexts))
    pretraining = replace(BUDGET.pretraining, max_tokens=inputs.pretraining_tokens)
    resources = SharedResources(
        corpus=corpus,
        vectors_path=inputs.vectors,
        encoder_name=inputs.encoder,
        pretraining=pretraining,
        dropout=BUDGET.dropout,
        result_cache=result_cache,
    )

    def compute_mlm_rankings(context: RunContext) -> tuple[list[str], list[str]]:
        encoder = resources.load_encoder(AutoModelForMaskedLM)
        return baselines.rank_by_mlm_probability(encoder, windows, plain_names, context.progress)

    word_counts = baselines.count_words(corpus.texts)
    rank_words = partial(
        baselines.rank_by_similarity,
        resources.word_vectors,
        plain_names=list(occurrences.seen_counts),
    )
    rankings = {"word2vec": rank_words(baselines.select_frequent_words(word_counts))}
    if background_texts := corpus.replace_paths(inputs.background).texts:
        keywords = baselines.select_keywords(word_counts, background_texts)
        rankings["word2vec-tfidf"] = rank_words(keywords)
    dependencies = (inputs.encoder, pretraining, resources.dropout, corpus.content_hash, windows)
    rankings["mlm-all"], rankings["mlm-informative"] = result_cache.get_or_compute(
        "mlm", dependencies, tuple[list[str], list[str]], compute_mlm_rankings
    )
    # Apply Codeword's own term filter to the baselines, so that the comparison is fair.
    excluded_terms = {*entries, inputs.category, f"{inputs.category}s"}
    eligible_rankings = {
        system: [word for word in dict.fromkeys(words) if is_eligible_term(word, excluded_terms)]
        for system, words in rankings.items()
    }
    return {system: words[: max(_CUTOFFS)] for system, words in eligible_rankings.items()}
