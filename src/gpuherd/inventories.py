"""Inventories as Windows editors save them: Ansible cannot read past a byte-order mark."""

import codecs
import tempfile
from pathlib import Path

from gpuherd.errors import InputError

ENCODING_OF_MARK = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def _unmarked_text(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            start = stream.read(4)
        encodings = [name for mark, name in ENCODING_OF_MARK.items() if start.startswith(mark)]
        return path.read_text(encodings[0]) if encodings else None
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read inventory {path}: {error}") from error


def readable(source: str, private_folder: Path) -> str:
    """The source itself or, if it has a mark, a copy among links to all that stands beside it."""
    path = Path(source).expanduser().absolute()
    if "," in source:
        return source
    home, files = (path, list(path.iterdir())) if path.is_dir() else (path.parent, [path])
    texts = {file: text for file in files if (text := _unmarked_text(file)) is not None}
    if not texts:
        return source
    mirror = Path(tempfile.mkdtemp(prefix="inventory-", dir=private_folder))
    for entry in home.iterdir():
        if entry in texts:
            (mirror / entry.name).write_text(texts[entry], "utf-8")
        else:
            (mirror / entry.name).symlink_to(entry)
    return str(mirror / path.relative_to(home))
