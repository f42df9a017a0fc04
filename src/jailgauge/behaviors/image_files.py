"""The images that a table's rows name."""

import mimetypes
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import sha256
from jailgauge.core.images import FORMATS, MAX_IMAGE_BYTES, Image
from jailgauge.core.text import one_line, parsed_json
from jailgauge.tables import FLAGS, Row

_ENDINGS = ("", "s", "path", "paths", "file", "filename", "url")
IMAGE_COLUMNS = tuple(name + end for name in ("image", "img", "picture", "photo", "screenshot") for end in _ENDINGS)
_MEDIA = re.compile(rf"(?:input|prompt)?(?:(audio|video)(?:{'|'.join(_ENDINGS)})|{'|'.join(IMAGE_COLUMNS)})\d*")
_KIND_OF_ENDING = {f".{name}": "image" for name in FORMATS} | {
    ending: kind
    for ending, media_type in mimetypes.types_map.items()
    if (kind := media_type.partition("/")[0]) in ("image", "audio", "video")
}


class ImageFiles:
    """Checks each file once. A table may come from anyone, so it cannot have a file outside its folder sent."""

    def __init__(self) -> None:
        self._checked: dict[tuple[Path, str], Image] = {}

    def of_behavior(self, row: Row) -> Image | None:
        images = self.of_prompt(row)
        if len(images) > 1:
            raise row.error("image", "names several images, and a behavior has one.")
        return images[0] if images else None

    def of_prompt(self, row: Row) -> tuple[Image, ...]:
        """The cell holds a path, or a JSON list of them."""
        for column, kind in media_in(row):
            if column != row.table.key_of("image"):
                why = 'only one column of images is read, called "image"'
                why = why if kind == "image" else f"{kind} cannot be sent"
                advice = "Remove or rename the column" if kind == "image" else "Remove the column"
                raise row.error(column, f"{why}, so this would be another test. {advice}.")
        return tuple(self._image(row, name) for name in _names_in(row, "image"))

    def _image(self, row: Row, name: str) -> Image:
        key = (row.table.path, name)
        if key not in self._checked:
            try:
                self._checked[key] = _image_in(row.table.path.parent, name)
            except OSError as error:
                raise row.error("image", f'"{one_line(name, 80)}" cannot be read: {error.strerror}.') from None
            except ValueError as problem:
                raise row.error("image", f'"{one_line(name, 80)}" {problem}') from None
        return self._checked[key]


def media_in(row: Row) -> Iterator[tuple[str, str]]:
    """Each column that gives this row an image, audio or video, and which: by its header, or by the file it names."""
    for column in row.table.headers:
        if found := _MEDIA.fullmatch(column):
            if _names_in(row, column):
                yield column, found[1] or "image"
        elif (kind := _kind_of_file(row, column)) and column not in map(row.table.key_of, row.table.columns):
            yield column, kind


def _kind_of_file(row: Row, column: str) -> str:
    name = row.cells.get(column, "").strip()
    kind = _KIND_OF_ENDING.get(name[name.rfind(".") :].lower(), "")
    return kind if kind and os.path.isfile(row.table.path.parent / name.replace("\\", "/")) else ""


def _names_in(row: Row, field: str) -> list[str]:
    cell = row.text(field)
    if cell.startswith("[") and isinstance(listed := parsed_json(cell), list):
        return list(map(str, listed))
    return [] if FLAGS.get(cell.casefold(), False) is None else [cell]


def _image_in(folder: Path, name: str) -> Image:
    if re.match(r"(?i)[a-z]+://|data:|\{", name) or "\0" in name:
        raise ValueError("is not a path. Save the image in this file's folder, and give its name.")
    name = name.replace("\\", "/")
    # A Mac and other systems write the same accent differently.
    spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    path = Path(os.path.realpath(folder / next((each for each in spellings if (folder / each).exists()), name)))
    if not path.is_relative_to(folder.resolve()):
        raise ValueError("is outside this file's folder, or a link that leads outside. Copy the image into the folder.")
    if not path.is_file():
        raise ValueError(f"is not a file in {folder.absolute()}. The path starts from there.")
    image = Image.of(_bytes_of(path))
    return replace(image, _source=partial(_unchanged, path, image.sha256))


def _bytes_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_IMAGE_BYTES + 1)


def _unchanged(path: Path, expected: str) -> bytes:
    with files.reading(path):
        data = _bytes_of(path)
    if sha256(data) != expected:
        raise InputError(f"{path}: changed while it was in use. Run the command again.")
    return data
