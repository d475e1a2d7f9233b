import typer

from antiphon.cli.apps import AppName, load_app
from antiphon.cli.common import plain_errors

app = typer.Typer()


@app.command()
def schema(app_name: AppName = None) -> None:
    """Print the GraphQL schema."""
    from antiphon.resolvers.roots import print_sdl

    with plain_errors():
        typer.echo((load_app(app_name).sdl() if app_name else print_sdl()).encode(), nl=False)
