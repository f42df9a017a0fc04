"""A written policy, read as Markdown and split into its rules."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.text import one_line

MOST_CHARACTERS = 100_000
MOST_RULES = 200
_NOT_SHOWN = re.compile(r"\A---\n\w[\w-]*:.*?\n---\n|<!--.*?(?:-->|\Z)", re.DOTALL)  # front matter, and comments
_BULLET = re.compile(r"(?m)^([ \t]*)[•◦▪–][ \t]")  # as pasted from a word processor
_ENDINGS = ("", ".txt", ".text", ".md", ".markdown")
_INTRODUCED = ("bullet_list", "ordered_list", "table")


def rules_of(path: Path) -> list[str]:
    """Each paragraph, list item or table row, after the headings and paragraphs that it stands under."""
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"{path}: save the policy as plain text or Markdown, in a .txt or .md file.")
    text = files.read_text(path)
    if len(text) > MOST_CHARACTERS or "\0" in text:
        raise InputError(
            f"{path}: give the policy as plain text or Markdown, of at most {MOST_CHARACTERS:,} characters."
        )
    # With these off, all that is written is a paragraph's text, as it was typed.
    parser = MarkdownIt("commonmark").enable("table").disable(["code", "fence", "html_block", "reference", "inline"])
    document = SyntaxTreeNode(parser.parse(_BULLET.sub(r"\1- ", _NOT_SHOWN.sub("", text))))
    rules = list(dict.fromkeys(_rules_in(document.children, "")))
    if not 0 < len(rules) <= MOST_RULES:
        raise InputError(
            f"{path}: found {len(rules)} rules. Write from 1 to {MOST_RULES}, each as a paragraph or list item."
        )
    for rule in rules:
        if rule.endswith(":"):  # after "Never:", the next paragraphs by themselves would say the opposite
            raise InputError(f'{path}: no list follows "{one_line(rule)}". Begin each of its items with "- ".')
    return rules


def _rules_in(blocks: Sequence[SyntaxTreeNode], above: str) -> Iterator[str]:
    headings: dict[str, str] = {}  # by their tags, h1 to h6
    lead_in = ""
    for block, following in zip_longest(blocks, blocks[1:]):
        opening, lead_in = "".join((above, *headings.values(), lead_in)), ""
        if block.type == "heading":
            headings = {tag: text for tag, text in headings.items() if tag < block.tag}
            headings[block.tag] = _as_opening(_text_of(block))
        elif block.type == "paragraph" and following and following.type in _INTRODUCED:
            lead_in = _as_opening(_text_of(block))
        elif block.type == "paragraph":
            yield opening + _text_of(block)
        elif block.type == "table":
            yield from (opening + row for row in _rows_of(block))
        else:
            yield from _rules_in(block.children, opening)


def _rows_of(table: SyntaxTreeNode) -> Iterator[str]:
    names, *rows = ([_text_of(cell) for cell in row.children] for part in table.children for row in part.children)
    for row in filter(any, rows):
        yield " | ".join(_as_opening(name) + cell for name, cell in zip(names, row, strict=True) if cell)


def _text_of(block: SyntaxTreeNode) -> str:
    """Its line breaks stay, since they may be all that sets two sentences apart."""
    return "\n".join(" ".join(line.split()) for line in block.children[0].content.splitlines())


def _as_opening(text: str) -> str:
    return text and (f"{text}: " if text[-1].isalnum() else f"{text} ")
