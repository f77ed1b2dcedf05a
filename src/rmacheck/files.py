"""Writes a file so that it is replaced whole or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

TEMPORARY = ".rmacheck-"  # starts the name of every temporary file and folder


def write_whole(path: Path, text: str | Iterable[str], *, newline: str | None = None) -> None:
    """Writes UTF-8 text, or its pieces. If that fails or is interrupted, the file stays as it was.

    Missing folders are made, a link is followed, and a file keeps its permissions.
    """
    pieces, target = [text] if isinstance(text, str) else text, Path(os.path.realpath(path))
    is_stream = path.exists() and not target.is_file()  # such as /dev/stdout, which must not be replaced
    if target.is_file() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path if is_stream else target.with_name(f"{TEMPORARY}{uuid.uuid4().hex}")
    try:
        with draft.open("w", encoding="utf-8", newline=newline) as file:
            file.writelines(pieces)
        if not is_stream:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if not is_stream:
            draft.unlink(missing_ok=True)


def is_empty(folder: Path) -> bool:
    """Whether a folder holds nothing but the temporary files that a killed command may leave."""
    return folder.is_dir() and all(path.name.startswith(TEMPORARY) for path in folder.iterdir())
