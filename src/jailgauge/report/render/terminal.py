"""Blocks in a terminal. Text is never read as markup, and control characters are removed."""

from collections.abc import Iterable

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from jailgauge.core.text import one_line
from jailgauge.report.prose.blocks import Alert, Block, Bullets, Heading, Table

_LONGEST_TEXT = 2000


def _text(text: str, style: str = "") -> Text:
    return Text(one_line(text, _LONGEST_TEXT), style)


def show(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 100)
    previous: Block | None = None
    for block in blocks:
        match block:
            case Heading():
                console.print()
                console.print(_text(block.text, "bold"))
            case Table():
                console.print()
                console.print(_table(block))
            case Bullets() if block.items or block.title:
                console.print()
                if block.title:
                    console.print(_text(block.title, "bold"))
                for item in block.items:
                    lines = _text(item).wrap(console, console.width - 2)
                    for index, line in enumerate(lines):
                        console.print(Text(("  " if index else "- ") + line.plain.rstrip()))
            case Alert():
                console.print()
                console.print(Text(" ").join((_text(block.title, "bold red"), _text(block.text))))
            case str():
                if isinstance(previous, Table):
                    console.print()
                console.print(_text(block))
        previous = block


def _table(block: Table) -> rich_table.Table:
    table = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(block.headers):
        table.add_column(_text(header), justify="right" if index in block.numeric else "left", overflow="fold")
    for row in block.rows:
        table.add_row(*map(_text, row))
    return table
