"""Register the commands, and convert their errors to a one-line message and an exit code."""

import sys
from typing import Annotated

import typer

from codeword import CodewordError
from codeword_streams.cli.commands import (
    bench,
    discover,
    dlq,
    euphemism,
    evaluate,
    experiments,
    lexicon,
    run,
    scan,
    serve,
    topics,
    train,
    trends,
)
from codeword_streams.cli.console import print_stderr
from codeword_streams.errors import ExitCode, ServiceError

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,  # a traceback with local variables would expose post text
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("demo")(scan.run_demo)
app.command("scan")(scan.scan_posts)
app.command("run")(run.start_worker)
app.command("send")(topics.send_posts)
app.command("tail")(topics.tail_results)
app.command("serve")(serve.serve_api)
app.command("trends")(trends.detect_trends)
app.command("bench")(bench.benchmark_detector)
app.command("discover")(discover.discover_terms)
app.command("train")(train.train_model)
app.command("adapt")(train.adapt_model)
app.command("distil")(train.distill_model)

eval_app = typer.Typer(
    cls=experiments.EvalGroup,
    description="Evaluate a model, or reproduce a paper. `eval LABELS` is short for "
    "`eval model LABELS`.",
)
eval_app.command("model")(evaluate.evaluate_model)
eval_app.command("identification")(experiments.evaluate_identification)
eval_app.command("detection")(experiments.evaluate_detection)
eval_app.command("discovery")(experiments.evaluate_discovery)
app.add_typer(eval_app, name="eval")

euphemism_app = typer.Typer(description="Train and query a detector of marked euphemisms.")
euphemism_app.command("train")(euphemism.train_euphemism_detector)
euphemism_app.command("ask")(euphemism.classify_phrases)
euphemism_app.command("clean")(euphemism.list_suspect_labels)
euphemism_app.command("augment")(euphemism.augment_labels)
app.add_typer(euphemism_app, name="euphemism")

topics_app = typer.Typer(description="Set up the Kafka topics.")
topics_app.command("create")(topics.create_topics)
app.add_typer(topics_app, name="topics")

dlq_app = typer.Typer(description="List and replay dead letters.")
dlq_app.command("list")(dlq.list_dead_letters)
dlq_app.command("replay")(dlq.replay_dead_letters)
app.add_typer(dlq_app, name="dlq")

lexicon_app = typer.Typer(description="Validate and create lexicons.")
lexicon_app.command("check")(lexicon.check_lexicon)
lexicon_app.command("import")(lexicon.import_word_list)
app.add_typer(lexicon_app, name="lexicon")


@app.callback(invoke_without_command=True)
def handle_global_options(
    context: typer.Context,
    show_version: Annotated[
        bool, typer.Option("--version", description="Show the version and exit.")
    ] = False,
) -> None:
    """Flag code words for drugs, weapons and sex in posts. Try `codeword demo`."""
    if show_version:
        from importlib import metadata

        typer.echo(f"codeword {metadata.version('codeword')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def main() -> None:
    """Run the command in `sys.argv`, and exit with its exit code."""
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        print_stderr(f"codeword: {error.format_message()} (see --help)")
        sys.exit(ExitCode.BAD_INPUT)
    except OSError as error:
        print_stderr(f"codeword: cannot write {error.filename or 'the output'}: {error.strerror}")
        sys.exit(ExitCode.BAD_INPUT)
    except CodewordError as error:
        print_stderr(f"codeword: {error}")
        sys.exit(ExitCode.SERVICE_FAILED if isinstance(error, ServiceError) else ExitCode.BAD_INPUT)
