"""A picture in a form that every provider takes: a PNG or a JPEG of modest size, with none of its file's metadata."""

import base64
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from bearsword.tools import ToolError

MAX_SIDE = 1024
MAX_PIXELS = 64_000_000
MAX_STORED_BYTES = 3_500_000
"""A PNG of noise at `MAX_SIDE` is a little smaller."""

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_STORED = {"image/png": "PNG", "image/jpeg": "JPEG"}
_UNREADABLE = (OSError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError)

Source = str | Path | bytes | np.ndarray[Any, Any] | Image.Image
"""A file's path or its bytes, an array of rows such as Gymnasium's `rgb_array`, or a Pillow image."""


class Picture(NamedTuple):
    media_type: str
    data: bytes

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"


def picture_of(source: Source) -> Picture:
    """Turned upright, put on white, and shrunk to `MAX_SIDE`. A JPEG stays one, and all else becomes a PNG."""
    try:
        if isinstance(source, Image.Image):
            return _encoded(source)
        if isinstance(source, np.ndarray):
            if source.dtype != np.uint8 or source.ndim not in (2, 3):
                raise ValueError(f"an array must be rows of uint8 pixels, not {source.dtype} of shape {source.shape}")
            return _encoded(Image.fromarray(source))
        if not isinstance(source, str | Path | bytes):
            raise TypeError(f"expected a path, bytes, an array or a Pillow image, not {type(source).__name__}")
        with Image.open(BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS) as image:
            return _encoded(image)
    except _UNREADABLE as error:
        is_strange = isinstance(error, UnidentifiedImageError)
        cause = f"it is none of {', '.join(FORMATS)}" if is_strange else getattr(error, "strerror", None) or error
        raise ToolError(f"Cannot use {source if isinstance(source, str | Path) else 'the picture'}: {cause}.") from None


def check_stored(media_type: str, data: bytes) -> None:
    """Refuse what `picture_of` could not have made."""
    try:
        with Image.open(BytesIO(data), formats=[_STORED[media_type]]) as image:
            if max(image.size) <= MAX_SIDE and len(data) <= MAX_STORED_BYTES:
                image.load()
                return
    except (KeyError, *_UNREADABLE):
        pass
    raise ToolError(f"A saved picture is a whole PNG or JPEG of up to {MAX_SIDE} pixels a side, and this is not.")


def _encoded(image: Image.Image) -> Picture:
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise ValueError(f"it has {image.width * image.height:,} pixels, and may have 1 to {MAX_PIXELS:,}")
    media_type = "image/jpeg" if image.format in ("JPEG", "MPO") else "image/png"
    upright = _in_colour(ImageOps.exif_transpose(image))
    upright.thumbnail((MAX_SIDE, MAX_SIDE))
    # A new image, because a photograph's metadata can say where it was taken.
    plain, file = Image.new("RGB", upright.size, "white"), BytesIO()
    plain.paste(upright, mask=upright)
    plain.save(file, _STORED[media_type], quality=90)
    return Picture(media_type, file.getvalue())


def _in_colour(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these deep greys to white.
        greys = np.asarray(image, np.float64)
        image = Image.fromarray(np.interp(greys, (min(greys.min(), 0), greys.max() or 1), (0, 255)).astype(np.uint8))
    return image.convert("RGBA")
