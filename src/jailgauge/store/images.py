"""A run's images, each stored once."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from jailgauge.core.hashing import sha256
from jailgauge.core.images import FORMATS, Image

_NAME = re.compile(rf"([0-9a-f]{{64}})\.({'|'.join(FORMATS)})")


def add_images(db: sqlite3.Connection, images: Iterable[Image]) -> None:
    for image in images:
        if not db.execute("SELECT 1 FROM images WHERE name = ?", (image.name,)).fetchone():
            db.execute("INSERT INTO images VALUES (?, ?)", (image.name, image.data))


class StoredImages:
    """An image may be needed after its store is closed, or in another thread, so it has a connection of its own."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect

    def named(self, name: str) -> Image:
        if not (found := _NAME.fullmatch(str(name))):
            raise sqlite3.DatabaseError("an image has a name that jailgauge never writes")
        return Image(found[1], f"image/{found[2]}", partial(self._read, name))

    def _read(self, name: str) -> bytes:
        with closing(self._connect()) as db:
            (data,) = db.execute("SELECT data FROM images WHERE name = ?", (name,)).fetchone() or (None,)
        if not (isinstance(data, bytes) and name.startswith(sha256(data))):
            raise sqlite3.DatabaseError("an image is missing, or is not the one that was stored")
        return data
