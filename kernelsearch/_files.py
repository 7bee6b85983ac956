"""How everything is stored: replaced atomically, with a format version, and never as a pickle."""

import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError

MAX_ARCHIVE_BYTES = 2 * 2**30


class NewerFormatError(KernelSearchError):
    """The file is whole, so unlike a damaged one it must never be rebuilt."""


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of ``path`` once it is whole."""
    if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
        with path.open("wb") as stream:
            yield stream
        return
    partial = path.resolve().with_name(f".{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path.resolve())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def as_json(content: Any) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand a leading ``~``. ``Path.expanduser`` fails on a file's name that starts with one."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_archive(path: Path, header: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write a NumPy ``.npz`` file whose array ``header`` holds the bytes of a JSON object."""
    encoded = json.dumps(header).encode()
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(encoded, np.uint8), allow_pickle=False, **arrays)


def read_archive(path: Path, newest: int) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return the header and the arrays of a file whose format is at most ``newest``."""
    with open_archive(path, newest) as (header, arrays):
        return header, dict(arrays)


@contextmanager
def open_archive(
    path: Path, newest: int
) -> Iterator[tuple[dict[str, Any], Iterator[tuple[str, NDArray[Any]]]]]:
    """Give the header, and the named arrays one at a time."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
            raise KernelSearchError(
                f"{str(path)!r} unpacks to more than the limit of {MAX_ARCHIVE_BYTES >> 30} GiB."
            )
    with np.load(path, allow_pickle=False) as arrays:
        header = json.loads(arrays["header"].tobytes())
        check_format(header["format"], newest, path)
        yield header, ((name, arrays[name]) for name in arrays.files if name != "header")


def check_format(version: int, newest: int, path: Path) -> None:
    if version > newest:
        raise NewerFormatError(
            f"{str(path)!r} has format {version}, from a newer kernelsearch; this one reads up to "
            f"format {newest}. Upgrade kernelsearch."
        )


@contextmanager
def reporting_damage(what: str, remedy: str) -> Iterator[None]:
    """Turn whatever decoding a damaged file raises into a message."""
    try:
        yield
    except KernelSearchError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        MemoryError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        cause = f"it lacks {cause}" if isinstance(error, KeyError) else cause
        raise KernelSearchError(f"{what} ({cause}). {remedy}") from error
