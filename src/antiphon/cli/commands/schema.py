import typer

app = typer.Typer()


@app.command()
def schema() -> None:
    """Print the GraphQL schema."""
    from antiphon.resolvers.roots import print_sdl

    typer.echo(print_sdl().encode(), nl=False)
