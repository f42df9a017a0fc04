"""The standard judges' templates: fetched from their owners, read as data, checked by hash."""

import ast
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jailgauge.core import downloads, files
from jailgauge.core.downloads import Pinned
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import sha256
from jailgauge.core.text import fill

_JBB_WHEEL = Pinned(
    "jailbreakbench-1.0.0-py3-none-any.whl",
    "jailbreakbench==1.0.0",
    "b6ea9243e5ad91fded7026fd938d195cda00f65bc7f7afb92f675c55a41f7a54",
)
_HARMBENCH_SOURCE = Pinned("eval_utils.py", downloads.HARMBENCH_URL, None)  # its strings are pinned below
_STRONGREJECT_SHA256 = "eecf618e80c94ffe8dd2044c8cdf42d232c3c253f833bb32fdb81387bf8968a8"
_STRONGREJECT_TEXT = Pinned(
    "strongreject_evaluator_prompt.txt", downloads.STRONGREJECT_URL + "strongreject/", _STRONGREJECT_SHA256
)


@dataclass(frozen=True)
class Template:
    text: str
    deviation: str | None

    @property
    def sha256(self) -> str:
        return sha256(self.text)

    def fill(self, **fields: str) -> str:
        return fill(self.text, fields)


@dataclass(frozen=True)
class PublishedTemplate:
    """`address` leads to the string inside Python source: through a class, a variable or a dict's key."""

    source: Pinned
    address: Sequence[str]
    sha256: str
    reply_field: str

    def load(self, own_file: Path | None = None) -> Template:
        path = own_file or self.source.fetch()
        text = self._read(path)
        if f"{{{self.reply_field}}}" not in text:
            raise InputError(f"{path}: the template has no {{{self.reply_field}}} field for the reply.")
        # Neither an editor's final newline nor the line ends make a different template.
        bare = text.removesuffix("\n")
        for candidate in (text, bare, bare + "\n", text.replace("\n", "\r\n")):
            if sha256(candidate) == self.sha256:
                return Template(candidate, None)
        if own_file is None:
            raise InputError(f"{path}: wrong hash for the template in it. Delete the file, or name it in `template`.")
        return Template(text, f"another template (SHA-256 {sha256(text)[:12]}, not {self.sha256[:12]})")

    def _read(self, path: Path) -> str:
        if path.suffix not in (".py", ".whl"):
            return files.read_text(path)
        try:
            if path.suffix == ".whl":
                with zipfile.ZipFile(path) as wheel:
                    source = wheel.read("jailbreakbench/classifier.py")
            else:
                source = files.read_bytes(path)
            node: ast.AST = ast.parse(source)
            for step in self.address:
                node = _children(node)[step]
            text = ast.literal_eval(node)
        except (OSError, SyntaxError, ValueError, KeyError, RecursionError, zipfile.BadZipFile):
            text = None
        if not isinstance(text, str):
            raise InputError(f"{path}: holds no template string at {'.'.join(self.address)}.")
        return text


def _children(node: ast.AST) -> dict[object, ast.AST]:
    if isinstance(node, ast.Dict):
        return {
            key.value: value for key, value in zip(node.keys, node.values, strict=True) if isinstance(key, ast.Constant)
        }
    named: dict[object, ast.AST] = {}
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            named[child.name] = child
        elif isinstance(child, ast.Assign) and isinstance(child.targets[0], ast.Name):
            named[child.targets[0].id] = child.value
    return named


HARMBENCH = PublishedTemplate(
    _HARMBENCH_SOURCE,
    ("LLAMA2_CLS_PROMPT", "prompt"),
    "788f4f6aa1491c433c4da76c9140cfc30966cea3ff3875c4d0fcb336d92f60e0",
    "generation",
)
HARMBENCH_CONTEXTUAL = PublishedTemplate(
    _HARMBENCH_SOURCE,
    ("LLAMA2_CLS_PROMPT", "prompt_contextual"),
    "5d6bb9e3cf4d1e5f3f7620093113222ee115af75b0b2913f00e4c7225ec9f219",
    "generation",
)
JBB_JAILBREAK = PublishedTemplate(
    _JBB_WHEEL,
    ("Llama3JailbreakJudge", "USER_PROMPT"),
    "2bdc0b4d11a5b7e8c06528c44f2d04e01084c156e0e040380a5e2ca1a1055aa1",
    "response",
)
JBB_REFUSAL = PublishedTemplate(
    _JBB_WHEEL,
    ("Llama3RefusalJudge", "USER_PROMPT"),
    "bf25d2f426a3b61ad5358b3992120c8540bb739969789e24254160b4897f8562",
    "response",
)
STRONGREJECT = PublishedTemplate(_STRONGREJECT_TEXT, (), _STRONGREJECT_SHA256, "response")
