"""Blocks as Markdown, for a pull request."""

import re
from collections.abc import Iterable

from jailgauge.core.text import one_line
from jailgauge.report.prose.blocks import Alert, Block, Bullets, Heading, Table


def _inert(text: str) -> str:
    """No markup, link or mention can come out of a name."""
    escaped = re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", one_line(text, 2000))
    return re.sub(r"(@|:(?=//)|\bwww(?=\.))", "\\1\u200b", escaped)


def to_markdown(blocks: Iterable[Block]) -> str:
    paragraphs = []
    for block in blocks:
        match block:
            case Heading():
                paragraphs.append(f"### {_inert(block.text)}")
            case Table():
                rule = ["--:" if index in block.numeric else "---" for index in range(len(block.headers))]
                rows = [map(_inert, block.headers), rule, *(map(_inert, row) for row in block.rows)]
                paragraphs.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
            case Bullets():
                paragraphs.append(f"**{_inert(block.title)}**" if block.title else "")
                paragraphs.append("\n".join(f"- {_inert(item)}" for item in block.items))
            case Alert():
                paragraphs.append(f"> **{_inert(block.title)}** {_inert(block.text)}")
            case str():
                paragraphs.append(_inert(block))
    return "\n\n".join(filter(None, paragraphs)) + "\n"
