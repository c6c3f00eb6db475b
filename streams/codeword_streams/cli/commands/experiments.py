"""The `eval` commands that reproduce a paper, and the group that they share with `eval model`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument
from typer.core import TyperGroup

from codeword import Device, InputError
from codeword.research import Preset
from codeword_streams.cli import options
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import write_lines
from codeword_streams.cli.progress import show_training_progress

if TYPE_CHECKING:
    from codeword.research import Table

PresetOption = Annotated[
    Preset,
    declare_option(
        "--preset",
        description="The paper's hyperparameters, or a CPU budget. auto selects paper on a GPU.",
    ),
]
EncoderOption = Annotated[
    str | None,
    declare_option(
        "--encoder", metavar="NAME", description="A Hugging Face encoder: a hub id or a directory."
    ),
]
EpochCountOption = Annotated[
    int | None, declare_option("--epochs", ge=1, description="The number of training epochs.")
]
LearningRateOption = Annotated[
    float | None,
    declare_option("--learning-rate", ge=0, description="The encoder's peak learning rate."),
]
SeedOption = Annotated[int | None, declare_option("--seed", ge=0, description="The random seed.")]
SensesOption = Annotated[
    Path | None,
    declare_option(
        "--senses",
        metavar="FILE",
        description="A table of terms and senses that extends or overrides the bundled one.",
    ),
]
CorporaOption = Annotated[
    list[Path] | None,
    declare_option(
        "--corpus",
        repeatable=True,
        metavar="FILE",
        description="Unlabeled posts for augmentation. Repeatable.",
    ),
]
BackgroundOption = Annotated[
    list[Path] | None,
    declare_option(
        "--background",
        repeatable=True,
        metavar="FILE",
        description="General-domain posts. Repeatable.",
    ),
]
VectorsOption = Annotated[
    Path | None,
    declare_option(
        "--vectors",
        metavar="FILE",
        description="GloVe or word2vec vectors. By default, gensim trains them on the corpus.",
    ),
]
PretrainingTokensOption = Annotated[
    int | None,
    declare_option(
        "--pretraining-tokens",
        ge=0,
        description="Token limit for masked language model pretraining. 0 disables it.",
    ),
]
SystemsOption = Annotated[
    list[str] | None,
    declare_option(
        "--system", repeatable=True, metavar="NAME", description="Run only this system. Repeatable."
    ),
]
ResultsDirectoryOption = Annotated[
    Path,
    declare_option(
        "--out",
        metavar="DIR",
        description="The output directory for tables, plots and cached runs.",
    ),
]


class EvalGroup(TyperGroup):
    """The `eval` command group, in which `eval LABELS` is short for `eval model LABELS`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Prepend `model` to `args` unless they start with a subcommand or a help option."""
        is_explicit = args and args[0] in {*self.commands, *ctx.help_option_names}
        return super().parse_args(ctx, args if is_explicit else ["model", *args])


def evaluate_identification(
    corpus_paths: Annotated[
        list[Path],
        declare_option(
            "--corpus",
            repeatable=True,
            metavar="FILE",
            description="Posts about the category. With several categories, pass one file each.",
        ),
    ],
    meanings_path: Annotated[
        Path,
        declare_option(
            "--meanings",
            metavar="FILE",
            description="A table of categories, meanings and plain names.",
        ),
    ],
    categories: Annotated[
        list[str] | None,
        declare_option(
            "--category",
            repeatable=True,
            metavar="NAME",
            description="The category, drug by default. Repeatable.",
        ),
    ] = None,
    background_paths: BackgroundOption = None,
    slang_path: Annotated[
        Path | None,
        declare_option(
            "--slang", metavar="FILE", description="A table of terms and meanings, for evaluation."
        ),
    ] = None,
    labels_path: Annotated[
        Path | None,
        declare_option(
            "--labels", metavar="FILE", description="Labels with coded occurrences, for evaluation."
        ),
    ] = None,
    systems: SystemsOption = None,
    vectors_path: VectorsOption = None,
    output_directory: ResultsDirectoryOption = Path("identification"),
    preset: PresetOption = Preset.AUTO,
    encoder: EncoderOption = None,
    word_encoder: Annotated[
        str | None,
        declare_option(
            "--word-encoder",
            metavar="NAME",
            description="The sentence encoder of the system `pooled`.",
        ),
    ] = None,
    pretraining_tokens: PretrainingTokensOption = None,
    max_sentences_per_term: Annotated[
        int | None,
        declare_option(
            "--sentences", ge=1, description="The maximum number of evaluated sentences per term."
        ),
    ] = None,
    epoch_count: EpochCountOption = None,
    learning_rate: LearningRateOption = None,
    seed: SeedOption = None,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Reproduce the FFI paper: predict each slang term's meaning. Resumes if interrupted."""
    categories = categories or ["drug"]
    if len(categories) > 1 and not len(corpus_paths) == len(categories) == len(set(categories)):
        raise InputError(
            "pass distinct --category values and one --corpus for each, in the same order; got "
            f"{len(corpus_paths)} --corpus for the categories {categories}"
        )
    path_groups = [[path] for path in corpus_paths] if len(categories) > 1 else [corpus_paths]
    with show_training_progress() as progress:
        from codeword.research import identification as experiment

        inputs = experiment.ExperimentInputs(
            meanings=meanings_path,
            corpora=dict(zip(categories, path_groups, strict=True)),
            background=background_paths or (),
            slang=slang_path,
            labels=labels_path,
            vectors=vectors_path,
            systems=systems or (),
        )
        defaults, device = preset.select_config(experiment.BUDGET, experiment.PAPER, device)
        experiment_config = options.apply_overrides(
            defaults,
            encoder=encoder,
            word_encoder=word_encoder,
            pretraining=options.apply_overrides(
                defaults.pretraining, max_tokens=pretraining_tokens
            ),
            max_sentences_per_term=max_sentences_per_term,
            epoch_count=epoch_count,
            learning_rate=learning_rate,
            seed=seed,
        )
        report = experiment.run_experiment(
            inputs, experiment_config, output_directory, device, progress
        )
    _print_report(report.build_summary(), report.build_tables(), output_directory)


def evaluate_detection(
    data_directory: Annotated[
        Path,
        Argument(
            metavar="DIR",
            description="A directory with train_split.csv, dev_split.csv and test_split.csv.",
        ),
    ],
    systems: SystemsOption = None,
    corpus_paths: CorporaOption = None,
    senses_path: SensesOption = None,
    output_directory: ResultsDirectoryOption = Path("detection"),
    preset: PresetOption = Preset.AUTO,
    encoder: EncoderOption = None,
    epoch_count: EpochCountOption = None,
    learning_rate: LearningRateOption = None,
    seed: SeedOption = None,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Reproduce the EUREKA paper: classify marked phrases. Resumes if interrupted."""
    with show_training_progress() as progress:
        from codeword.research import detection as experiment

        defaults, device = preset.select_config(experiment.BUDGET, experiment.PAPER, device)
        experiment_config = options.apply_overrides(
            defaults,
            encoder=encoder,
            epoch_count=epoch_count,
            learning_rate=learning_rate,
            seed=seed,
        )
        dataset = experiment.load_dataset(
            data_directory, progress, corpora=tuple(corpus_paths or ()), senses_file=senses_path
        )
        report = experiment.run_experiment(
            dataset, systems or (), experiment_config, output_directory, device
        )
    _print_report(report, report.build_tables(), output_directory)


def evaluate_discovery(
    corpus_paths: Annotated[
        list[Path],
        declare_option(
            "--corpus",
            repeatable=True,
            metavar="FILE",
            description="Posts about the category. Repeatable.",
        ),
    ],
    slang_path: Annotated[
        Path,
        declare_option(
            "--slang", metavar="FILE", description="A table of the terms that count as relevant."
        ),
    ],
    category: Annotated[
        str,
        declare_option(
            "--category", metavar="NAME", description="The category of the slang terms."
        ),
    ] = "drug",
    labels_path: Annotated[
        Path | None,
        declare_option(
            "--labels",
            metavar="FILE",
            description="Labels whose coded terms also count as relevant.",
        ),
    ] = None,
    background_paths: BackgroundOption = None,
    model: options.ModelOption = None,
    vectors_path: VectorsOption = None,
    encoder: EncoderOption = None,
    pretraining_tokens: PretrainingTokensOption = None,
    output_directory: ResultsDirectoryOption = Path("discovery"),
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Compare `discover` with the published method and word2vec, using an empty lexicon."""
    with show_training_progress() as progress:
        from codeword.research import discovery as experiment

        inputs = experiment.ExperimentInputs(
            corpora=tuple(corpus_paths),
            slang=slang_path,
            category=category,
            labels=labels_path,
            background=tuple(background_paths or ()),
            model=model,
            vectors=vectors_path,
        )
        inputs = options.apply_overrides(
            inputs, encoder=encoder, pretraining_tokens=pretraining_tokens
        )
        report = experiment.run_experiment(inputs, output_directory, device, progress)
    _print_report(report, report.build_tables(), output_directory)


def _print_report(summary: object, tables: Iterable[Table], output_directory: Path) -> None:
    """Print `tables` to a terminal, or `summary` as JSON to a pipe."""
    if sys.stdout.isatty():
        from codeword_streams.cli.tables import print_table

        for table in tables:
            print_table(table.title, table.header, table.format_rows())
    else:
        write_lines([msgspec.json.encode(summary)])
    print_stderr(f"Wrote the results to {output_directory}.")
