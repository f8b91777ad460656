"""The command line: arguments and messages only. Commands import late, so --help is instant."""

from typing import Any

import click

from sentlib import __version__
from sentlib.errors import SentlibError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pipe such as `head` closes
        except (SentlibError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Sentiment analysis of short posts."""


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
def run(notebooks: tuple[str, ...], budget: str, save: bool) -> None:
    """Run NOTEBOOKS, given by name, number or path. With none, run the studies."""
    from sentlib.report.budget import Budget
    from sentlib.workflows.run import run as run_notebooks

    click.echo(f"Gallery: {run_notebooks(notebooks, Budget(budget), save)}")
