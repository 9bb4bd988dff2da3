"""Images from files, which may be anything."""

import warnings
from io import BytesIO

from PIL import Image, UnidentifiedImageError

from causalarc.errors import InputError
from causalarc.grids.render import LONGEST_SIDE

MOST_BYTES = 20_000_000
_SIGNATURE, _AROUND_CHUNK = 8, 12  # bytes
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def sound_png(data: bytes, place: str) -> bytes:
    """The image as a PNG that holds its pixels and nothing else, since a comment in a file could name its label."""
    if len(data) > MOST_BYTES:
        raise InputError(f"{place}: the image has {len(data):,} bytes, and may have at most {MOST_BYTES:,}")
    too_large = f"and a side may be at most {LONGEST_SIDE} pixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(BytesIO(data), formats=_FORMATS)
        if max(image.size) > LONGEST_SIDE:
            raise InputError(f"{place}: the image is {image.width}x{image.height}, {too_large}")
        image.load()
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{place}: the image is huge, {too_large}") from None
    except UnidentifiedImageError:
        raise InputError(f"{place}: it is damaged, or is not a PNG, JPEG, GIF or WebP image") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{place}: the image is damaged: {error}") from None
    if image.format == "PNG" and image.mode == "RGB" and _bare(data):
        return data
    # Servers differ in what they put behind a transparent pixel, and black strokes on black are no picture.
    paper = Image.new("RGBA", image.size, "white")
    file = BytesIO()
    Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB").save(file, "PNG")
    return file.getvalue()


def _bare(png: bytes) -> bool:
    """Whether it has only the chunks that hold pixels, and nothing after its end."""
    place, kind = _SIGNATURE, b""
    while kind != b"IEND":
        length, kind = int.from_bytes(png[place : place + 4]), png[place + 4 : place + 8]
        if kind not in (b"IHDR", b"IDAT", b"IEND"):
            return False
        place += length + _AROUND_CHUNK
    return place == len(png) and length == 0
