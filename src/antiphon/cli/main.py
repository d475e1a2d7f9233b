from importlib.metadata import version
from typing import Annotated

import typer

from antiphon.cli import accounts, feedback
from antiphon.cli.serve import serve

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(version("antiphon"))
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A GraphQL server for conversations with AI agents."""


def schema() -> None:
    """Print the GraphQL schema."""
    from antiphon.resolvers.roots import print_sdl

    typer.echo(print_sdl().encode(), nl=False)


for command in (serve, schema):
    app.command()(command)
app.add_typer(accounts.tokens, name="token")
app.add_typer(accounts.users, name="user")
app.add_typer(feedback.app, name="feedback")
