"""Open images and mask files."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from regionmetrics.core.cells import as_id
from regionmetrics.core.rows import Row
from regionmetrics.errors import InputError, brief
from regionmetrics.geometry.coco import as_size
from regionmetrics.io.files import PathLike, expanded
from regionmetrics.judging.pictures import Photo, Pixels, as_photo, as_rgb

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF")
_EXIF_ORIENTATION = 0x0112


@contextmanager
def opened_picture(file: PathLike | BinaryIO, name: object = None) -> Iterator[Any]:
    """Open a picture. Whatever goes wrong while it is read becomes an error that names it."""
    from PIL import Image

    try:
        with Image.open(expanded(file) if isinstance(file, (str, os.PathLike)) else file, formats=_FORMATS) as image:
            yield image
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the image {name or file}: {error}") from None


def read_image(path: PathLike, *, upright: bool = False) -> Pixels:
    """Return an image as RGB, with `upright` turned as its EXIF orientation says."""
    with opened_picture(path) as image:
        return as_rgb(image, upright=upright)


def image_size(path: PathLike, *, upright: bool = False) -> tuple[int, int]:
    """Return the width and height that `read_image` would give."""
    with opened_picture(path) as image:
        is_turned = upright and image.getexif().get(_EXIF_ORIENTATION, 1) > 4
        return (image.height, image.width) if is_turned else (image.width, image.height)


def small_jpeg(path: PathLike, side: int, *, upright: bool = False) -> bytes:
    """Return an image as a JPEG with no side longer than `side`, and without its metadata."""
    from PIL import Image

    with opened_picture(path) as image:
        scale = min(side / max(image.size), 1)
        image.draft(
            "RGB", [math.ceil(own * scale) for own in image.size]
        )  # a JPEG decodes faster at a part of its size
        small, file = Image.fromarray(as_rgb(image, upright=upright)), io.BytesIO()
        small.thumbnail((side, side))
        small.save(file, "JPEG", quality=70, optimize=True)
    return file.getvalue()


def read_channels(data: bytes, name: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]] | None:
    """Return a picture's (height, width, channels) values as stored, and its greys. None unless a value is a byte."""
    with opened_picture(io.BytesIO(data), name) as image:
        as_size(image.height, image.width)
        if image.mode not in ("L", "LA", "RGB", "RGBA"):
            return None
        return np.atleast_3d(np.asarray(image)), np.asarray(image.convert("L"))


def size_beside(annotation: Path) -> dict[str, int]:
    """Return the `width` and `height` of the image that has an annotation file's name, if there is one."""
    for suffix in (".jpg", ".jpeg", ".png", ".JPG", ".webp"):
        if annotation.name and (path := annotation.with_suffix(suffix)).is_file():
            width, height = image_size(path, upright=True)  # as annotators saw it
            return {"width": width, "height": height}
    return {}


class _RecentImages:
    """Reads images and keeps the last two, since one serves several requests in a row."""

    def __init__(self, upright: bool) -> None:
        self._upright = upright
        self._read = lru_cache(maxsize=2)(partial(read_image, upright=upright))

    def __call__(self, path: PathLike) -> Pixels:
        return self._read(os.fspath(path))

    def __reduce__(self) -> tuple[type[_RecentImages], tuple[bool]]:
        return _RecentImages, (self._upright,)


def _numbered_by(images: Mapping[str, Any], items: list[tuple[str, str | None]]) -> tuple[bool, list[str]]:
    """Return whether a mapping's keys are image names, where items and images are both numbered, and any doubt."""
    if not any(name and key != name and (key + name).isdecimal() and key in images for key, name in items):
        return False, []
    ids, names = {key for key, _ in items}, {name for _, name in items if name}
    has_all_ids, has_all_names = ids <= images.keys(), names <= images.keys()
    has_own_ids, has_own_names = not (ids - names).isdisjoint(images), not (names - ids).isdisjoint(images)
    if has_all_ids or has_all_names:
        are_names, is_sure = not has_all_ids, not (has_all_names and (has_all_ids or has_own_ids))
    else:  # some items need no picture
        are_names, is_sure = has_own_names and not has_own_ids, has_own_ids != has_own_names
    if is_sure:
        return are_names, []
    return are_names, [
        "The keys of images= fit both the items' ids and their `image` numbers, and were taken for "
        f"{'images' if are_names else 'ids'}. If that is wrong, pass a mapping from each item's id to its image."
    ]


class ImageSource:
    """Finds each row's image: in a folder, in a mapping from image names or ids, or in the row itself."""

    def __init__(self, images: Any, items: Iterable[tuple[str, str | None]] = (), *, upright: bool = False) -> None:
        """`items` are the ids and image names of a run, which show what a mapping's keys are."""
        if isinstance(images, Mapping):
            images = {as_id(name): image for name, image in images.items()}
        elif images is not None and not (isinstance(images, (str, os.PathLike)) and expanded(images).is_dir()):
            raise InputError(f"images= must be a folder that exists or a mapping to images, not {brief(images)}.")
        self._images, self._upright = images, upright
        self._photos: dict[object, Photo] = {}
        self._read = _RecentImages(upright)
        self._prefers_names, self.warnings = (
            _numbered_by(images, list(items)) if isinstance(images, dict) else (False, [])
        )

    def __call__(self, row: Row) -> Photo | None:
        if self._images is None and "picture" not in row.details:
            return None
        image = row.details["picture"] if "picture" in row.details else self.find(row.image, row.id)
        is_path = isinstance(image, (str, os.PathLike))
        key = image if is_path else id(image)
        if key not in self._photos:
            self._photos[key] = Photo(partial(self._read, image)) if is_path else as_photo(image, upright=self._upright)
        return self._photos[key]

    def size(self, row: Row) -> tuple[int, int] | None:
        """Return the width and height of a row's image. Of a file, only the header is read."""
        if self._images is None and "picture" not in row.details:
            return None
        image = row.details["picture"] if "picture" in row.details else self.find(row.image, row.id)
        if isinstance(image, (str, os.PathLike)):
            return image_size(image, upright=self._upright)
        height, width = (image.height, image.width) if hasattr(image, "getpixel") else as_rgb(image).shape[:2]
        return width, height

    def find(self, image: str | None, key: str | None = None) -> Any:
        """Return the file or the mapping's value for an image's name, or in a mapping for its item's id."""
        # Saved paths are those of another machine, so ever shorter ends are tried. None can lead out of the folder.
        parts = [
            part
            for part in PurePosixPath((image or "").replace("\\", "/")).parts
            if part.strip("/.") and ":" not in part
        ]
        names = ["/".join(parts[start:]) for start in range(len(parts))]
        if isinstance(self._images, dict):
            keys = (image, *names) if self._prefers_names else (key, image, *names)
            found = [self._images[name] for name in keys if name in self._images]
        else:
            folder = expanded(self._images)
            found = [path for name in names for path in (folder / name, folder / "images" / name) if path.is_file()]
        if not found:
            wanted = f"the image {image}" if image else "an image for it, as it has no `image` name"
            raise InputError(f"images= lacks {wanted}. Add it, or leave images= out.")
        return found[0]
