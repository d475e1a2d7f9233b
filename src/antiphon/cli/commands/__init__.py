"""Each module here has a Typer named `app`, whose commands join the top level."""
