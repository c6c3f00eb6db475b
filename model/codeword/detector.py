"""The `Detector` facade, which connects preprocessing, term matching and inference."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import batched
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.errors import CodewordError, InputError
from codeword.inference.backends.base import Backend, Device
from codeword.inference.backends.remote import RemoteBackend
from codeword.inference.backends.selection import load_backend
from codeword.inference.cascade import Cascade, CascadeOptions
from codeword.inference.postprocessing import Prediction
from codeword.inference.window_scorer import WindowScorer
from codeword.io.lexicon_file import load_lexicon
from codeword.lexicon import Lexicon
from codeword.matching.matcher import Candidate, TermMatcher
from codeword.models.config import LEXICON_FILE, PLAIN_NAMES_FILE, ModelConfig
from codeword.names import resolve_name
from codeword.posts import Post
from codeword.preprocessing.normalization import replace_surrogates
from codeword.results import Flag, Result, extract_excerpt, select_top_flags

# Bounds the windows and tokens in memory, regardless of the number and length of the posts.
_CANDIDATE_CHUNK_SIZE = 2048

type _Path = str | PathLike[str]
type Threshold = float | Mapping[str, float] | None
"""One threshold for all categories, or overrides by category. The default is the model's."""


class ScanOutput(NamedTuple):
    """The return value of `Detector.scan_posts`."""

    results: list[Result]
    candidate_count: int
    """The number of term occurrences that were classified, flagged or not."""


class Detector:
    """Matches lexicon terms in texts, and classifies each occurrence as coded or literal.

    Create one with `Detector.load`.

    Attributes:
        model_version: The model's version, which every result records.
        categories: The model's categories, each with its meanings.
        lexicon: The terms and allowed phrases in effect.
        thresholds: The minimum score of a flag, by category.
        device: The device that runs the encoder: `Device.CPU` or `Device.CUDA`.
        device_note: A human-readable description of `device`, such as "the CPU, with 2 threads".
            If "auto" fell back to the CPU, it includes the reason.
    """

    def __init__(
        self,
        model_directory: Path,
        config: ModelConfig,
        backend: Backend,
        lexicon: Lexicon,
        threshold: Threshold = None,
    ) -> None:
        self.model_version = config.version
        self.categories = config.categories
        self.device = backend.device
        self.device_note = backend.description
        self._model_directory = model_directory
        self._config = config
        self._backend = backend
        self._cascade = Cascade(model_directory, config, backend)
        self._apply_options(lexicon, threshold)

    def _apply_options(self, lexicon: Lexicon, threshold: Threshold) -> None:
        self.lexicon = lexicon
        self.thresholds = _resolve_thresholds(self._config, threshold)
        self._term_matcher = TermMatcher(lexicon.entries)
        self._allowlist_matcher = (
            TermMatcher(lexicon.allowed_phrases) if lexicon.allowed_phrases else None
        )
        self._cascade_options = CascadeOptions.from_config(self._config, lexicon, self.thresholds)

    @classmethod
    def load(
        cls,
        model: _Path | None = None,
        *,
        lexicon: _Path | None = None,
        extra_lexicons: Iterable[_Path] = (),
        plain_names: bool = False,
        categories: Collection[str] = (),
        allow: Iterable[str] = (),
        threshold: Threshold = None,
        device: Device | str = Device.AUTO,
        gate: bool = True,
    ) -> Self:
        """Load a detector from a model directory.

        Args:
            model: The model directory. The default is the bundled model.
            lexicon: A lexicon file that replaces the model's lexicon.
            extra_lexicons: Lexicon files to merge into it, in order. Where two list a term in the
                same category, the later one defines its meanings.
            plain_names: Whether to also match plain names, such as "heroin".
            categories: The categories to flag. The default is all of them.
            allow: Phrases inside which no term is flagged.
            threshold: The minimum score of a flag, from 0 to 1: one number for all categories, or
                a mapping from category to number. The default is the model's thresholds.
            device: "cpu", "cuda", or "auto", which uses a GPU if one works and otherwise the CPU.
            gate: Whether to use the model's gate. If false, the encoder scores every candidate.

        Returns:
            The detector. Loading is expensive, so reuse it.

        Raises:
            InputError: The model or a lexicon cannot be loaded, the lexicon is empty, a category
                is unknown, a threshold is out of range, or `device` is unknown or unavailable.
            TypeError: `extra_lexicons`, `categories` or `allow` is a single string.
        """
        if device not in Device:
            raise InputError(f"device must be one of {', '.join(Device)}, got {device!r}")
        model_directory = Path(model or BUNDLED_MODEL_DIRECTORY)
        config = ModelConfig.load(model_directory)
        if not gate:
            config = replace(config, gate=None)
        merged_lexicon = _build_lexicon(
            model_directory, config, lexicon, extra_lexicons, plain_names, categories, allow
        )
        return cls.from_config(model_directory, config, merged_lexicon, Device(device), threshold)

    @classmethod
    def from_config(
        cls,
        model_directory: Path,
        config: ModelConfig,
        lexicon: Lexicon,
        device: Device,
        threshold: Threshold = None,
    ) -> Self:
        """Load the model in `model_directory` on `device`, with a parsed `config` and `lexicon`."""
        try:
            backend = load_backend(model_directory, config, device)
            return cls(model_directory, config, backend, lexicon, threshold)
        except CodewordError:
            raise
        except Exception as error:  # the native libraries' errors have no narrower base class
            cause = " ".join(str(error).split())
            raise InputError(f"cannot load the model in {model_directory}: {cause}") from error

    def reload(
        self,
        *,
        lexicon: _Path | None = None,
        extra_lexicons: Iterable[_Path] = (),
        plain_names: bool = False,
        categories: Collection[str] = (),
        allow: Iterable[str] = (),
        threshold: Threshold = None,
    ) -> Self:
        """Create a detector with other options, without loading the model again.

        The lexicon files are read again. An omitted argument takes its default, as in `load`, and
        not the value that this detector has.

        Args:
            lexicon: A lexicon file that replaces the model's lexicon.
            extra_lexicons: Lexicon files to merge into it, in order.
            plain_names: Whether to also match plain names.
            categories: The categories to flag.
            allow: Phrases inside which no term is flagged.
            threshold: The minimum score of a flag, for all categories or by category.

        Returns:
            A new detector that shares this one's model. This one is unchanged.

        Raises:
            InputError: A lexicon cannot be loaded, the lexicon is empty, a category is unknown, or
                a threshold is out of range.
            TypeError: `extra_lexicons`, `categories` or `allow` is a single string.
        """
        model_directory, config = self._model_directory, self._config
        merged_lexicon = _build_lexicon(
            model_directory, config, lexicon, extra_lexicons, plain_names, categories, allow
        )
        detector: Self = copy(self)
        detector._apply_options(merged_lexicon, threshold)
        return detector

    @property
    def encoded_count(self) -> int:
        """The number of context windows submitted to the encoder since the model was loaded."""
        return self._cascade.encoded_count

    def create_window_scorer(self) -> WindowScorer:
        """Create a scorer that bypasses the gate, for words that need not be in the lexicon."""
        return WindowScorer(self._config, self._cascade.tokenizer, self._backend)

    def lend(self) -> Callable[[], Self]:
        """Create a factory with which one child process uses this process's encoder.

        Pass the factory as an argument of a spawned `multiprocessing.Process`, and call it there.
        The child matches terms, tokenizes and runs the gate; a thread in this process runs the
        encoder for it. Call `lend` once for each child.

        Returns:
            A picklable callable that returns a detector with this one's lexicon and thresholds.
            That detector's scans raise `ScorerLostError` if this process or its encoder has failed.
        """
        backend = RemoteBackend(self._backend)
        return partial(
            type(self), self._model_directory, self._config, backend, self.lexicon, self.thresholds
        )

    def scan(self, texts: Iterable[str], *, include_literal: bool = False) -> list[list[Flag]]:
        """Find the code words in `texts`.

        Args:
            texts: The texts to scan. One call with many texts is faster than many calls.
            include_literal: Whether to also return the occurrences that score below the threshold.
                Their `flagged` field is false.

        Returns:
            One list of flags for each text, ordered by position in the text.

        Raises:
            TypeError: `texts` is a single string.
            ScorerLostError: This detector came from `lend`, and the parent's encoder is gone.
        """
        if isinstance(texts, str):
            raise TypeError("texts must be a list of texts, got a str; use scan([text])[0]")
        return self._scan_texts([replace_surrogates(text) for text in texts], include_literal)[0]

    def scan_posts(
        self,
        posts: Sequence[Post],
        *,
        include_literal: bool = False,
        on_progress: Callable[[], None] | None = None,
    ) -> ScanOutput:
        """Scan `posts`, and build the result records that the command line and the worker write.

        Args:
            posts: The posts to scan. A deleted post is treated as empty.
            include_literal: Whether to also report the occurrences that score below the threshold.
            on_progress: Called after each chunk of candidates is scored, so that the caller can
                stay responsive during a long scan.

        Returns:
            A tuple `(results, candidates)`: one result for each post, with or without flags, and
            the number of term occurrences that were classified. A result keeps the `MAX_FLAGS`
            highest-scoring flags, and counts the others in `flags_omitted`.

        Raises:
            ScorerLostError: This detector came from `lend`, and the parent's encoder is gone.
        """
        texts = ["" if post.deleted else replace_surrogates(post.text) for post in posts]
        flags_by_text, candidate_count = self._scan_texts(texts, include_literal, on_progress)
        return ScanOutput(list(map(self.build_result, posts, flags_by_text)), candidate_count)

    def build_result(self, post: Post, flags: Sequence[Flag] = ()) -> Result:
        """Build the result record of `post`, with the highest-scoring of `flags`."""
        top_flags = select_top_flags(flags)
        return Result(
            id=post.id,
            source=post.source,
            created_at=post.created_at,
            model=self.model_version,
            lexicon=self.lexicon.fingerprint,
            flags_omitted=len(flags) - len(top_flags),
            flags=top_flags,
        )

    def find_candidates(self, text: str) -> Iterator[Candidate]:
        """Yield the term occurrences in `text` that a scan would classify.

        Occurrences inside an allowed phrase, and terms of excluded categories, are skipped.
        """
        allowlist = self._allowlist_matcher
        phrases = list(allowlist.find_candidates(text)) if allowlist else []
        for candidate in self._term_matcher.find_candidates(text):
            next_index = bisect_right(phrases, candidate.start, key=lambda phrase: phrase.start)
            is_allowed = next_index > 0 and candidate.end <= phrases[next_index - 1].end
            if not is_allowed and self.lexicon.entries[candidate.key].senses:
                yield candidate

    def _scan_texts(
        self,
        texts: Sequence[str],
        include_literal: bool,
        on_progress: Callable[[], None] | None = None,
    ) -> tuple[list[list[Flag]], int]:
        """Return the flags of each of `texts`, and the total number of candidates."""
        flags_by_text: list[list[Flag]] = [[] for _ in texts]
        candidates = (
            (text_index, candidate)
            for text_index, text in enumerate(texts)
            for candidate in self.find_candidates(text)
        )
        min_score = 0 if include_literal else min(self.thresholds.values())
        submissions = (
            # Spam is repetitive, so each distinct window of a chunk is scored once.
            (
                chunk,
                self._cascade.submit(
                    {candidate.window: candidate.key for _, candidate in chunk},
                    self._cascade_options,
                    min_score,
                ),
            )
            for chunk in batched(candidates, _CANDIDATE_CHUNK_SIZE)
        )
        candidate_count = 0
        # The next chunk is submitted before this one is awaited, which keeps a GPU busy.
        for chunk, wait_for_predictions in _look_ahead(submissions):
            candidate_count += len(chunk)
            predictions = wait_for_predictions()
            if on_progress:
                on_progress()
            for text_index, candidate in chunk:
                prediction = predictions.get(candidate.window)
                if prediction and (include_literal or self._is_flagged(prediction)):
                    flag = self._build_flag(texts[text_index], candidate, prediction)
                    flags_by_text[text_index].append(flag)
        return flags_by_text, candidate_count

    def _is_flagged(self, prediction: Prediction) -> bool:
        return prediction.score >= self.thresholds[prediction.category]

    def _build_flag(self, text: str, candidate: Candidate, prediction: Prediction) -> Flag:
        matched_text, context = extract_excerpt(text, candidate.start, candidate.end)
        return Flag(
            start=candidate.start,
            end=candidate.end,
            text=matched_text,
            term=self.lexicon.entries[candidate.key].term,
            category=prediction.category,
            meaning=prediction.meaning,
            score=prediction.score,
            flagged=self._is_flagged(prediction),
            meanings=prediction.meanings,
            context=context,
        )


def _look_ahead[T](items: Iterable[T]) -> Iterator[T]:
    """Yield each of `items` only after its successor, if it has one, has been produced."""
    buffer: tuple[T, ...] = ()
    for item in items:
        yield from buffer
        buffer = (item,)
    yield from buffer


def _build_lexicon(
    model_directory: Path,
    config: ModelConfig,
    lexicon_path: _Path | None,
    extra_lexicons: Iterable[_Path],
    plain_names: bool,
    categories: Collection[str],
    allow: Iterable[str],
) -> Lexicon:
    """Load, merge and filter the lexicons that the arguments of `Detector.load` specify."""
    list_arguments = {"extra_lexicons": extra_lexicons, "categories": categories, "allow": allow}
    for name, value in list_arguments.items():
        if isinstance(value, str):
            raise TypeError(f"{name} must be a list, got the str {value!r}")
    paths = [lexicon_path or model_directory / LEXICON_FILE, *extra_lexicons]
    lexicon = Lexicon({}).add_allowed_phrases(allow)
    for path in [model_directory / PLAIN_NAMES_FILE, *paths] if plain_names else paths:
        lexicon = lexicon.merge(load_lexicon(Path(path), config.categories))
    if not lexicon.entries:
        raise InputError(f"lexicon {paths[0]} has no terms")
    if categories:
        lexicon = lexicon.filter_categories(
            [resolve_name(category, config.categories, "category") for category in categories]
        )
    return lexicon


def _resolve_thresholds(config: ModelConfig, overrides: Threshold) -> dict[str, float]:
    """Return the threshold of every category, from `overrides` or else from `config`."""
    if overrides is not None and not isinstance(overrides, Mapping):
        overrides = dict.fromkeys(config.categories, overrides)
    thresholds = dict(config.thresholds)
    for category, threshold in (overrides or {}).items():
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be from 0 to 1, got {threshold}")
        thresholds[resolve_name(category, config.categories, "category")] = threshold
    return thresholds
