"""`drfold schema`: the settings, for people and for editors."""

import typer


def schema() -> None:
    """Print the JSON schema of the workflow's settings, as YAML."""
    from drfold_lib.pipeline.configuration import schema_text

    typer.echo(schema_text(), nl=False)
