"""`teamgraph export`."""

from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json, printable

app = typer.Typer()


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="New, or an existing vault.")], as_json: JsonFlag = False
) -> None:
    """Write the notes and journal that you may read as Markdown, for Obsidian."""
    from teamgraph_cli.vault import pages, write_vault

    connection = Connection()
    page = connection.call("memory_notes")
    notes = page["notes"]
    while "next" in page:
        page = connection.call("memory_notes", {"after": page["next"]})
        notes += page["notes"]
    left_alone = write_vault(folder, pages(notes))
    if as_json:
        print_json({"notes": len(notes), "folder": str(folder), "left_alone": left_alone})
        return
    print(f"Exported {len(notes)} notes to {folder}.")
    for name in left_alone:
        print(printable(f"Left alone, because it was written or changed there: {name}"))
