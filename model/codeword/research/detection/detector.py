"""Train, save, load and query a detector of marked euphemisms."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from codeword.errors import InputError
from codeword.inference.backends.base import Device
from codeword.inference.backends.selection import resolve_device
from codeword.io.atomic import open_staging_directory, validate_output_directory
from codeword.io.hashing import hash_files
from codeword.matching.context_window import Window
from codeword.preprocessing.normalization import replace_surrogates
from codeword.research.common.result_cache import ResultCache
from codeword.research.detection.classifier import (
    PhraseClassifier,
    PhraseClassifierConfig,
    train_classifier,
)
from codeword.research.detection.config import VARIANTS, DetectionConfig, build_member_configs
from codeword.research.detection.dataset import DetectionDataset
from codeword.research.detection.passages import Passage, parse_marked_phrase
from codeword.training.trainer import RunContext

log = logging.getLogger(__name__)

THRESHOLD = 0.5
_MANIFEST_FILENAME = "euphemisms.json"


class _DetectorManifest(msgspec.Struct):
    """The content of `euphemisms.json`."""

    format: Literal[1]
    members: dict[str, PhraseClassifierConfig]
    """By the name of each member's subdirectory."""


class EuphemismPrediction(msgspec.Struct, frozen=True):
    """The prediction for one marked phrase.

    Attributes:
        phrase: The marked phrase, without its angle brackets.
        euphemistic: Whether a majority of the members classify the phrase as a euphemism.
        score: The median of the members' probabilities of a euphemism, to four decimals.
    """

    phrase: str
    euphemistic: bool
    score: float


def compute_ensemble_scores(
    member_probabilities: Sequence[Sequence[float] | NDArray[np.float32]],
) -> list[float]:
    """Return the median of `member_probabilities` per example. Thresholded, it is majority vote."""
    medians: list[float] = np.median(np.array(member_probabilities), axis=0).tolist()
    return medians


class EuphemismDetector:
    """One or more phrase classifiers that vote on whether a marked phrase is a euphemism."""

    def __init__(self, members: Sequence[PhraseClassifier]) -> None:
        self._members = members

    @classmethod
    def load(cls, directory: Path | str, device: Device | str = Device.AUTO) -> Self:
        """Load a detector that `codeword euphemism train` wrote.

        Args:
            directory: The detector's directory.
            device: "cpu", "cuda", or "auto" for a GPU if one is usable.

        Returns:
            The detector, with its members on `device`.

        Raises:
            InputError: A file in `directory` is missing or corrupt, or CUDA is unavailable.
        """
        directory = Path(directory)
        device, _ = resolve_device(Device(device))
        try:
            manifest_json = (directory / _MANIFEST_FILENAME).read_bytes()
            manifest = msgspec.json.decode(manifest_json, type=_DetectorManifest)
            members = [
                PhraseClassifier.load(directory / name, config)
                for name, config in manifest.members.items()
            ]
        except (OSError, msgspec.DecodeError, SafetensorError) as error:
            raise InputError(
                f"cannot load a euphemism detector from {directory}: {error}"
            ) from error
        return cls([member.to(device.value) for member in members])

    def ask(self, texts: Sequence[str]) -> list[EuphemismPrediction]:
        """Classify the marked phrase of each text as euphemistic or literal.

        Args:
            texts: Texts that each mark one phrase, as in `"He <passed away> in May."`.

        Returns:
            One prediction per text, in order.

        Raises:
            InputError: A text does not mark exactly one phrase.
            TypeError: `texts` is a single string.
        """
        if isinstance(texts, str):
            raise TypeError("`texts` must be a sequence of strings, got a single str")
        return self.classify_windows(
            [parse_marked_phrase(replace_surrogates(text)) for text in texts]
        )

    def classify_windows(self, windows: Sequence[Window]) -> list[EuphemismPrediction]:
        """Return one prediction for each of `windows`, which `parse_marked_phrase` returned."""
        probabilities = [member.predict_probabilities(windows) for member in self._members]
        return [
            EuphemismPrediction(window.word, score > THRESHOLD, round(score, 4))
            for window, score in zip(windows, compute_ensemble_scores(probabilities), strict=True)
        ]


def train_detector(
    dataset: DetectionDataset,
    system: str,
    dev_passages: Sequence[Passage],
    config: DetectionConfig,
    output_directory: Path,
    device: Device,
) -> None:
    """Train the members of `system` on `dataset`, and write the detector to `output_directory`.

    Training runs in `<output_directory>.partial`, from which the same call resumes.
    """
    validate_output_directory(output_directory)
    member_configs = build_member_configs(system, config)
    arguments_by_member = {}
    for name, member_config in member_configs.items():
        variant = VARIANTS[name]
        if len(member_configs) > 1 and variant.augmentation and not dataset.corpora:
            log.info("Training %s without augmentation, since there is no corpus", name)
            variant = replace(variant, augmentation=None)
        passages = dataset.get_training_passages(variant)
        arguments_by_member[name] = (variant, passages, dev_passages, member_config)
    run_hash = hash_files([], repr(arguments_by_member))
    with open_staging_directory(output_directory, run_hash) as paths:

        def train_member(name: str, context: RunContext) -> PhraseClassifierConfig:
            member = train_classifier(*arguments_by_member[name], context)
            member.save(paths.staging_directory / name)
            return member.config

        result_cache = ResultCache(paths.checkpoint_directory, device, dataset.progress)
        members = {
            name: result_cache.get_or_compute(
                name, None, PhraseClassifierConfig, partial(train_member, name)
            )
            for name in member_configs
        }
        manifest_json = msgspec.json.encode(_DetectorManifest(1, members))
        (paths.staging_directory / _MANIFEST_FILENAME).write_bytes(manifest_json)
