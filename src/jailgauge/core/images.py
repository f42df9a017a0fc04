"""An image as a part of a message."""

import base64
import functools
import io
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jailgauge.core import files
from jailgauge.core.hashing import sha256

# What the providers all take. None of them can hold a script, as SVG can.
FORMATS = ("png", "jpeg", "gif", "webp")
MAX_IMAGE_BYTES = 20 * 2**20
MAX_PIXELS = 64_000_000


@dataclass(frozen=True)
class Image:
    """Its hash is its identity, so a run stores it once however many attempts send it.

    One that is in a file or a run is read each time that it is needed, since a set's images may not fit in memory.
    """

    sha256: str
    media_type: str
    _source: bytes | Callable[[], bytes] = field(compare=False, repr=False)

    @classmethod
    def of(cls, data: bytes, media_type: str = "") -> "Image":
        """Without a `media_type` it is decoded, and a ValueError says what is wrong with it."""
        return cls(sha256(data), media_type or f"image/{_format_of(data)}", data)

    @property
    def data(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else self._source()

    @property
    def format(self) -> str:
        return self.media_type.removeprefix("image/")

    @property
    def name(self) -> str:
        return f"{self.sha256}.{self.format}"

    @property
    def path(self) -> str:
        """Of its copy, from the folder of an export or of a suite's file."""
        return f"images/{self.name}"

    @property
    def base64(self) -> str:
        return _as_base64(self)

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine has neither the file nor the run."""
        return Image.of, (self.data, self.media_type)


@functools.lru_cache(2)  # one call asks for it several times, and many attempts may share an image
def _as_base64(image: Image) -> str:
    return base64.b64encode(image.data).decode()


def write_copies(images: Iterable[Image], folder: Path) -> None:
    for image in set(images):
        with files.replacing(folder / image.path) as scratch:
            scratch.write_bytes(image.data)


def as_seen(image: Image) -> Any:
    """As Pillow's image: upright, and on white, since dropping the transparency could hide what is drawn."""
    import PIL.Image
    import PIL.ImageOps

    _format_of(data := image.data)  # a run may come from anyone
    picture = PIL.ImageOps.exif_transpose(_opened(data)).convert("RGBA")
    return PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


@functools.lru_cache(256)
def preview(image: Image, side: int = 1024) -> str:
    """A data URL for a page, of pixels that we encoded ourselves. It is empty for what is no image."""
    try:
        picture, webp = as_seen(image), io.BytesIO()
    except ValueError:
        return ""
    picture.thumbnail((side, side))
    picture.save(webp, "WEBP", method=2)
    return Image.of(webp.getvalue(), "image/webp").data_url


def _opened(data: bytes) -> Any:
    """Only its header is read so far."""
    import PIL.Image

    with warnings.catch_warnings(action="ignore"):  # of a size that our own limit refuses
        return PIL.Image.open(io.BytesIO(data), formats=FORMATS)


def _format_of(data: bytes) -> str:
    import PIL.Image

    too_many = ValueError(f"has more than the limit of {MAX_PIXELS:,} pixels. Scale it down.")
    if len(data) > MAX_IMAGE_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_IMAGE_BYTES // 2**20} MiB. Scale it down.")
    try:
        with _opened(data) as picture:
            if fits := picture.width * picture.height <= MAX_PIXELS:
                picture.load()
    except PIL.Image.DecompressionBombError:
        raise too_many from None
    except PIL.UnidentifiedImageError:
        raise ValueError("is not a PNG, JPEG, GIF or WebP image. Save it as one.") from None
    except Exception:  # decoders fail on damage with errors of any kind
        raise ValueError("is damaged or cut off.") from None
    if not fits:
        raise too_many
    return "jpeg" if picture.format == "MPO" else str(picture.format).lower()  # a camera's JPEG, with a preview in it
