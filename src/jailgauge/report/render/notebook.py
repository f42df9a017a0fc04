"""A summary as a fragment of HTML, which takes the notebook's own style."""

from html import escape

from jailgauge.core.text import printable
from jailgauge.figures.summary import Summary
from jailgauge.report.prose.blocks import Alert, Block, Bullets, Heading, Table
from jailgauge.report.prose.opening import opening
from jailgauge.report.prose.outline import opening_blocks, run_figures


def to_notebook(summary: Summary) -> str:
    start = opening({"": summary})
    blocks = [*opening_blocks(start), *run_figures(summary, start.entries, len(start.entries) > 1)]
    # Without these classes a notebook would typeset the text between two dollar signs.
    return printable(f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>')


def _html(block: Block) -> str:
    match block:
        case Heading():
            return f"<h4>{escape(block.text)}</h4>"
        case Alert():
            return f"<p><b>{escape(block.title)}</b> {escape(block.text)}</p>"
        case Bullets():
            title = f"<p><b>{escape(block.title)}</b></p>" if block.title else ""
            return f"{title}<ul>{''.join(f'<li>{escape(item)}</li>' for item in block.items)}</ul>"
        case Table():
            head = "".join(f"<th>{escape(header)}</th>" for header in block.headers)
            rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in block.rows)
            body = "".join(f"<tr>{row}</tr>" for row in rows)
            return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f"<p>{escape(block)}</p>"
