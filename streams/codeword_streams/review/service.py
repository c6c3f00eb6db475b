"""Supply the review queue and the suggested terms, and store the reviewer's decisions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from threading import Lock

import msgspec
import structlog

from codeword import (
    Detector,
    Entry,
    InputError,
    Rejected,
    Result,
    append_lexicon_entry,
    load_lexicon,
    read_typed_records,
)
from codeword.discovery import Suggestion
from codeword.evaluation import Label
from codeword_streams.review.queue import ReviewItem, select_most_uncertain
from codeword_streams.review.verdict_store import VerdictStore
from codeword_streams.store.flag_store import FlagStore
from codeword_streams.store.indexes import LATEST_INDEX_SIZE

log = structlog.get_logger()

_MAX_FILE_ITEMS = 20_000
_PAGE_SIZE = 50


@dataclass(frozen=True, kw_only=True)
class ReviewFiles:
    """The files that the review page reads and writes."""

    results: Path | None
    """The output of `scan` to review. None reviews the latest results in the flag store."""
    suggestions: Path | None
    verdicts: Path
    lexicon: Path | None
    """The lexicon to which accepted terms are appended."""


class QueuePage(msgspec.Struct):
    """The next items to review, and the number of candidates that have a verdict."""

    items: list[ReviewItem]
    verdict_count: int


class SuggestedTerms(msgspec.Struct):
    """The suggestions, those already in the lexicon, and the meanings of each category."""

    suggestions: list[Suggestion]
    accepted_terms: list[str]
    categories: dict[str, list[str]]


class ReviewService:
    """The operations of the review page, independent of HTTP."""

    def __init__(self, files: ReviewFiles, detector: Detector, store: FlagStore) -> None:
        if files.suggestions and not files.lexicon:
            raise InputError("--suggestions requires --extra-lexicon, to store the accepted terms")
        self._files = files
        self._categories = detector.categories
        self._thresholds = detector.thresholds
        self._flag_store = store
        self._verdict_store = VerdictStore(files.verdicts)
        self._lexicon_lock = Lock()
        file_results = _read_valid_records(files.results, Result)
        self._file_items = self._select_items(file_results, _MAX_FILE_ITEMS)
        self._suggestions = list(_read_valid_records(files.suggestions, Suggestion))

    def get_queue(self, skipped_count: int) -> QueuePage:
        """Return one page of unreviewed items, plus `skipped_count` that the client filters out."""
        max_items = skipped_count + _PAGE_SIZE
        if self._files.results:
            pending_items = (
                item for item in self._file_items if item.label not in self._verdict_store
            )
            items = list(islice(pending_items, max_items))
        else:
            results = self._flag_store.list_latest_results(None, None, LATEST_INDEX_SIZE)
            items = self._select_items(results, max_items)
        return QueuePage(items, len(self._verdict_store))

    def record_verdict(self, verdict: Label) -> int:
        """Store `verdict`, and return the number of candidates that have a verdict."""
        self._verdict_store.append_verdict(verdict.resolve_names(self._categories))
        return len(self._verdict_store)

    def get_suggested_terms(self) -> SuggestedTerms:
        """Return the suggestions, rereading the lexicon to find those already accepted."""
        accepted_terms = []
        if self._suggestions and self._files.lexicon:
            lexicon = load_lexicon(self._files.lexicon, self._categories)
            terms = (suggestion.term for suggestion in self._suggestions)
            accepted_terms = [term for term in terms if lexicon.has_term(term)]
        return SuggestedTerms(self._suggestions, accepted_terms, self._categories)

    def accept_term(self, term: str, category: str, meaning: str | None) -> None:
        """Append the suggested `term` to the lexicon, with `category` and `meaning`."""
        is_suggested = any(term == suggestion.term for suggestion in self._suggestions)
        if not (self._files.lexicon and is_suggested):
            raise InputError(f"term must be listed in --suggestions, got {term!r}")
        entry = Entry.from_row(term, category, meaning or "", self._categories)
        with self._lexicon_lock:
            append_lexicon_entry(self._files.lexicon, entry, self._categories)

    def _select_items(self, results: Iterable[Result], max_items: int) -> list[ReviewItem]:
        return select_most_uncertain(results, self._thresholds, self._verdict_store, max_items)


def _read_valid_records[Record](path: Path | None, record_type: type[Record]) -> Iterator[Record]:
    for record in read_typed_records(path, record_type) if path else ():
        if isinstance(record, Rejected):
            log.warning("skipped", row=str(record))
        else:
            yield record
