"""The option group that configures a detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Context

from codeword import (
    Detector,
    Device,
    InputError,
    get_lexicon_path,
    load_model_categories,
    read_word_list,
)
from codeword_streams.cli import options
from codeword_streams.cli.config_file import THRESHOLD_SETTING, ConfigFile, get_config_file_for
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.option_groups import add_option_group


@dataclass(frozen=True, kw_only=True)
class DetectorOptions:
    """The options of a detector. It stores paths, so that a hot reload can reread the files."""

    model_directory: Path | None
    lexicon_path: Path | None
    extra_lexicon_paths: Sequence[Path]
    include_plain_names: bool
    categories: Sequence[str]
    allowed_phrases: Sequence[str]
    allow_list_path: Path | None
    thresholds: Sequence[str] | ConfigFile
    """`[CATEGORY=]SCORE` values, or the config file to read them from."""
    device: Device
    use_gate: bool

    @property
    def files(self) -> list[Path]:
        """The files to watch for a hot reload."""
        paths = [
            self.lexicon_path or get_lexicon_path(self.model_directory),
            *self.extra_lexicon_paths,
            self.allow_list_path,
            self.thresholds.path if isinstance(self.thresholds, ConfigFile) else None,
        ]
        return list(filter(None, paths))

    def load_detector(self) -> Detector:
        """Load the model, and return a detector with these options."""
        arguments = self._read_reloadable_arguments()
        return Detector.load(
            self.model_directory, device=self.device, gate=self.use_gate, **arguments
        )

    def reload(self, detector: Detector) -> Detector:
        """Reread `files`, and return a new detector that shares the model of `detector`."""
        return detector.reload(**self._read_reloadable_arguments())

    def _read_reloadable_arguments(self) -> dict[str, Any]:
        allowed_phrases = list(self.allowed_phrases)
        if self.allow_list_path:
            allowed_phrases += (phrase for _, phrase in read_word_list(self.allow_list_path))
        return {
            "lexicon": self.lexicon_path,
            "extra_lexicons": self.extra_lexicon_paths,
            "plain_names": self.include_plain_names,
            "categories": self.categories,
            "allow": allowed_phrases,
            "threshold": self._read_thresholds(),
        }

    def _read_thresholds(self) -> dict[str, float]:
        values = self.thresholds
        if isinstance(values, ConfigFile):
            values = values.read_settings().get(THRESHOLD_SETTING, [])
        thresholds: dict[str, float] = {}
        # Apply global thresholds first, so that per-category ones override them in any order.
        for value in sorted(values, key=lambda value: "=" in value):
            category, _, score = value.rpartition("=")
            try:
                categories = [category] if category else load_model_categories(self.model_directory)
                thresholds |= dict.fromkeys(categories, float(score))
            except ValueError:
                raise InputError(
                    f"--threshold must be [CATEGORY=]SCORE, such as 0.8 or drug=0.8, got {value!r}"
                ) from None
        return thresholds


def _parse_detector_options(
    context: Context,
    model_directory: options.ModelOption = None,
    lexicon_path: options.LexiconOption = None,
    extra_lexicon_paths: options.ExtraLexiconsOption = None,
    include_plain_names: Annotated[
        bool,
        declare_option(
            "--plain-names/--no-plain-names", description='Also flag plain names, such as "heroin".'
        ),
    ] = False,
    categories: Annotated[
        list[str] | None,
        declare_option(
            "--category",
            repeatable=True,
            metavar="NAME",
            description="Flag only this category. Repeatable.",
        ),
    ] = None,
    allowed_phrases: options.AllowOption = None,
    allow_list_path: options.AllowListOption = None,
    thresholds: Annotated[
        list[str] | None,
        declare_option(
            "--threshold",
            repeatable=True,
            metavar="[CATEGORY=]SCORE",
            description="Minimum score to flag, from 0 to 1. Overrides the model's. Repeatable.",
        ),
    ] = None,
    device: options.DeviceOption = Device.AUTO,
    use_gate: Annotated[
        bool,
        declare_option(
            "--gate/--no-gate",
            description="Skip the encoder where the small gate model is confident. Many times "
            "faster.",
        ),
    ] = True,
) -> DetectorOptions:
    return DetectorOptions(
        model_directory=model_directory,
        lexicon_path=lexicon_path,
        extra_lexicon_paths=extra_lexicon_paths or (),
        include_plain_names=include_plain_names,
        categories=options.split_comma_separated(categories),
        allowed_phrases=allowed_phrases or (),
        allow_list_path=allow_list_path,
        thresholds=get_config_file_for(context, THRESHOLD_SETTING) or thresholds or (),
        device=device,
        use_gate=use_gate,
    )


add_detector_options = add_option_group("detector_options", _parse_detector_options)
