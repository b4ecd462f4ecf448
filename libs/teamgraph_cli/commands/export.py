"""`teamgraph export`."""

from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.markdown_export import render_pages, write_pages
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_contracts.operations.notes import MEMORY_NOTES, NotePage

app = typer.Typer()


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="New, or an existing vault.")], as_json: JsonFlag = False
) -> None:
    """Write the notes and journal that you may read as Markdown, for Obsidian."""
    connection = Connection()
    page = connection.call(MEMORY_NOTES, NotePage())
    notes = page.notes
    while page.next:
        page = connection.call(MEMORY_NOTES, NotePage(after=page.next))
        notes += page.notes
    left_alone = write_pages(folder, render_pages(notes))
    lines = [f"Exported {len(notes)} notes to {folder}."]
    lines += (f"Left alone, because it was written or changed there: {name}" for name in left_alone)
    print_reply({"notes": len(notes), "folder": str(folder), "left_alone": left_alone}, "\n".join(lines), as_json)
