"""The command line: arguments and messages only. Commands import late, so --help is instant."""

import atexit
import gc
import io
import json
import re
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sentlib import __version__
from sentlib.errors import SentlibError
from sentlib.files import user_path
from sentlib.messages import printable, say


def start() -> None:
    """The `sentlib` command. Collecting garbage during imports and at exit takes 0.3 s."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main()


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        said: set[str] = set()

        def say_once(message: object, *_: object) -> None:
            if str(message) not in said:
                said.add(str(message))
                say(message)

        try:
            with warnings.catch_warnings():
                warnings.showwarning = say_once  # type: ignore[assignment]
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pipe such as `head` closes
        except (SentlibError, OSError) as error:
            raise click.ClickException(printable(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Sentiment analysis of short posts."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a letter must not stop us
        sys.stdout.reconfigure(errors="replace")


_scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    envvar="SENTLIB_SCHEDULER",
    help="Do the work on this Dask cluster.",
)


@main.command()
@click.argument("notebooks", nargs=-1)
@click.option(
    "--budget",
    type=click.Choice(["smoke", "quick", "full"]),
    default="quick",
    show_default=True,
    help="How much data and how many settings to use.",
)
@click.option("--save", is_flag=True, help="Write the outputs into the notebooks themselves.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["png", "pdf"], case_sensitive=False),
    default="png",
    help="With pdf, also write vector figures and LaTeX tables.",
)
@_scheduler
def run(
    notebooks: tuple[str, ...], budget: str, save: bool, form: str, scheduler: str | None
) -> None:
    """Run NOTEBOOKS, given by name, number or path. With none, run the studies."""
    from sentlib.report.budget import Budget
    from sentlib.workflows.run import run as run_notebooks

    click.echo(f"Gallery: {run_notebooks(notebooks, Budget(budget), save, form, scheduler)}")


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--student", is_flag=True, help="Take the exercises' solutions out.")
def init(folder: Path, student: bool) -> None:
    """Write the course's notebooks into FOLDER. One that is already there is left alone."""
    from sentlib.workflows.course import init as write_course

    written, kept = write_course(user_path(folder), student)
    left = f" {len(kept)} were there already, and are unchanged." if kept else ""
    say(f"Wrote {len(written)} notebooks to {folder}.{left}")


@main.command()
@click.option("--studies", is_flag=True, help="Also the five studies' corpora.")
@click.option("--encoders", is_flag=True, help="Also those of accurate and multilingual.")
@click.option(
    "--to", type=click.Path(path_type=Path), help="Also copy it all here, for SENTLIB_MIRROR."
)
def download(studies: bool, encoders: bool, to: Path | None) -> None:
    """Fetch the corpora and the encoder that the lessons need, ahead of a class."""
    from sentlib.cache import cache_folder
    from sentlib.workflows.course import download as fetch_all

    size = fetch_all(studies, encoders, to)
    say(f"{size / 1e6:,.0f} MB are ready. sentlib's cache is {cache_folder()}")


_READING = {
    "text": click.option("--text", metavar="COLUMN", help="The column of posts."),
    "label": click.option("--label", metavar="COLUMN", help="The column of true labels."),
    "id": click.option("--id", metavar="COLUMN", help="The column of ids."),
    "date": click.option("--date", metavar="COLUMN", help="The column of dates."),
    "dayfirst": click.option(
        "--day-first/--month-first", "dayfirst", default=None, help="How to read 03/04/2024."
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The worksheet to read."),
    "skip_broken": click.option(
        "--skip-broken", is_flag=True, help="Report broken rows and go on."
    ),
}
_model = click.option(
    "--model",
    metavar="NAME or PATH",
    help="fast (the default), accurate, multilingual, or a file from `sentlib train`.",
)
_lang = click.option(
    "--lang", metavar="CODE", help="The posts' language. With en, they are not checked for it."
)


def _output(description: str, required: bool = True) -> Callable[[Any], Any]:
    return click.option(
        "-o", "--output", type=click.Path(path_type=Path), required=required, help=description
    )


def _reads(*columns: str) -> Callable[[Any], Any]:
    """A FILE argument, and the options for reading it."""

    def decorate(command: Any) -> Any:
        for name in reversed([*columns, "sheet", "skip_broken"]):
            command = _READING[name](command)
        return click.argument("file")(command)

    return decorate


def _options(**given: Any) -> Any:
    from sentlib.data.table import Options

    return Options(**given)


def _pairs(entries: tuple[str, ...], option: str) -> dict[str, str]:
    pairs = [pair.partition("=") for entry in entries for pair in re.split(r",(?=[^,]*=)", entry)]
    if not all(sign for _, sign, _ in pairs):
        raise click.ClickException(f"Write {option} as NAME=VALUE.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _setting(value: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except ValueError:
        return value


def _show(table: Any) -> None:
    table = table.rename(index=printable, columns=printable)
    click.echo(table.to_string(float_format="{:.3f}".format))


@main.command()
@_output("Where to save the model.")
@click.option("--method", default="linear", show_default=True, help="Any name of make_model.")
@click.option("--lang", default="en", show_default=True, help="The posts' language code.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="A method's setting.")
@_reads("text", "label")
def train(
    file: str, output: Path, method: str, lang: str, settings: tuple[str, ...], **reading: Any
) -> None:
    """Train a model on the labelled posts in FILE."""
    from sentlib.models.registry import make_model
    from sentlib.workflows.train import train_file

    chosen = {name: _setting(value) for name, value in _pairs(settings, "--set").items()}
    model = make_model(method, lang=lang, **chosen)
    try:
        scores = train_file(file, output, model, _options(**reading))
    except (ValueError, TypeError) as error:
        if isinstance(error, SentlibError) or not chosen:
            raise
        raise click.ClickException(f"Check --set: {printable(error)}") from None
    held, posts = scores.attrs["posts"]
    click.echo(f"Scores on {held:,} held-out posts, with 95% intervals:")
    _show(scores)
    say(f"Saved a model fitted on all {posts:,} posts to {output}")


@main.command()
@_model
@click.option("--map", "mapping", multiple=True, metavar="THEIRS=OURS", help="Rename a label.")
@_reads("text", "label")
def evaluate(file: str, model: str | None, mapping: tuple[str, ...], **reading: Any) -> None:
    """Score a model against the true labels in FILE."""
    from sentlib.workflows.train import evaluate_file

    renamed = {name.lower(): value.lower() for name, value in _pairs(mapping, "--map").items()}
    result, mistakes = evaluate_file(file, model, renamed, _options(**reading))
    click.echo(f"Scores on {len(result.posts):,} posts, with 95% intervals:")
    _show(result.scores)
    click.echo("\nConfusion matrix:")
    _show(result.confusion)
    click.echo("\nThe most confident mistakes:" if len(mistakes) else "\nNo mistakes.")
    for row in mistakes.head(10).itertuples():
        verdict = f"{row.confidence:.2f} {row.predicted}, labelled {row.label}"
        click.echo(printable(f"{verdict}: {row.text[:200]}"))


@main.command()
@_output("A .csv, .tsv, .xlsx, .parquet or .jsonl file. Default: CSV on stdout.", required=False)
@_model
@_lang
@_scheduler
@_reads("text", "label")
def predict(
    file: str,
    output: Path | None,
    model: str | None,
    lang: str | None,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Add a sentiment and probabilities to each row of FILE."""
    from sentlib.workflows.predict import predict_file

    tally = predict_file(file, output, model, _options(**reading), lang, scheduler)
    labels = ", ".join(f"{count:,} {label}" for label, count in sorted(tally.labels.items()))
    said = [f"Labelled {tally.labels.total():,} posts ({labels or 'none'})."]
    said += [f"{count:,} {why}, and got no label." for why, count in tally.unlabelled.items()]
    said += [f"{tally.cut:,} were long, and only their start was read."] if tally.cut else []
    say(" ".join(said))


@main.command()
@_output("The HTML page to write.")
@_model
@click.option("--by", metavar="COLUMN", help="Also show the shares for each value of this column.")
@click.option("--timezone", default="UTC", show_default=True, help="Such as Asia/Kathmandu.")
@click.option("--retweets/--no-retweets", default=True, show_default=True)
@_lang
@_reads("text", "label", "date", "dayfirst")
def report(
    file: str,
    output: Path,
    model: str | None,
    by: str | None,
    retweets: bool,
    lang: str | None,
    **reading: Any,
) -> None:
    """Write a page about FILE, from --model, or else its own labels, or else `fast`."""
    from sentlib.workflows.report import report_file

    report_file(file, output, model, _options(**reading), by=by, retweets=retweets, lang=lang)
    say(f"Report: {output}")


@main.command()
@_output("The .jsonl file to write. Run again to resume.")
@click.option("--yes", is_flag=True, help="Accept X's cost without being asked.")
@click.option("--max-posts", type=int, help="Ask for at most this many posts in this run.")
@click.option("--api", metavar="ADDRESS", help="Another address for the service.")
@_reads("id", "label")
def hydrate(file: str, output: Path, **options: Any) -> None:
    """Fetch the X or Bluesky posts whose ids are in FILE. X needs X_BEARER_TOKEN to be set."""
    from sentlib.data.hydration import hydrate as fetch_posts

    _show(fetch_posts(file, output, **options))
