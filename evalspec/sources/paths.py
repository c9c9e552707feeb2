"""From a source's paths, globs and folders to its files."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from polars.exceptions import PanicException, PolarsError

from evalspec.errors import DataError

WILDCARD = re.compile(r"[*?\[]")
# Markers and unfinished output of Spark and its kin, and Excel's lock files.
_NOT_DATA = (".", "_", "~$")


@dataclass(frozen=True)
class File:
    path: Path  # Absolute.
    label: str  # As the spec would spell it.
    partitions: Mapping[str, str | None]


def find_files(paths: Sequence[str], base: Path, is_data: Callable[[Path], bool]) -> list[File]:
    """Each file once. `is_data` chooses among those that are found in a folder."""
    files: dict[Path, File] = {}
    for given in paths:
        with reading(given, "a path"):
            for file in _expand(given, base.absolute(), is_data):
                files.setdefault(file.path.resolve(), file)
    return list(files.values())


@contextmanager
def reading(label: str, what: str, *failures: type[BaseException]) -> Iterator[None]:
    """Turns the failures of the system and of a format's library into a DataError."""
    broken: tuple[type[BaseException], ...]
    broken = (OSError, EOFError, ValueError, PolarsError, PanicException, *failures)
    try:
        yield
    except PermissionError as error:
        raise DataError(
            f"{label} cannot be opened. Check its permissions, and that no program has locked it."
        ) from error
    except broken as error:
        reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise DataError(
            f"{label} cannot be read as {what} ({reason}). "
            "Export it again, or give `format` if it is something else."
        ) from error


def _expand(given: str, base: Path, is_data: Callable[[Path], bool]) -> Iterator[File]:
    written = Path(given)
    fixed = len(written.parts)
    if (base / written).exists():  # So `f[1].csv` is itself, and not a glob for `f1.csv`.
        matches = [base / written]
    elif WILDCARD.search(given):
        fixed = next(i for i, part in enumerate(written.parts) if WILDCARD.search(part))
        root, pattern = base.joinpath(*written.parts[:fixed]), Path(*written.parts[fixed:])
        found = glob.glob(str(pattern), root_dir=root, recursive=True)  # noqa: PTH207
        asked_for = pattern.name.startswith(_NOT_DATA)
        matches = [root / m for m in found if asked_for or not any(map(is_clutter, Path(m).parts))]
    else:
        raise DataError(f"{given} does not exist. Check `path`: it was sought at {base / written}.")
    top = Path(*written.parts[:fixed])
    files = [file for match in sorted(matches) for file in _files_in(match, is_data)]
    if not files:
        raise DataError(
            f"{given} matches no data file in {base / top}. "
            "Check `path`, and give `format` if the files have no usual extension."
        )
    for file in files:
        below = file.relative_to(base / top)
        yield File(file, (top / below).as_posix(), partitions_in(below.parts[:-1]))


def _files_in(path: Path, is_data: Callable[[Path], bool]) -> list[Path]:
    if not path.is_dir():
        return [path]
    names = sorted(name for name in os.listdir(path) if not is_clutter(name))  # noqa: PTH208
    inner = [path / name for name in names if (path / name).is_dir() or is_data(path / name)]
    return [file for entry in inner for file in _files_in(entry, is_data)]


def is_clutter(name: str) -> bool:
    return name.startswith(_NOT_DATA) and not re.match(r"_\w+=", name)


def partitions_in(folders: Sequence[str]) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in folders)
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, equals, value in pairs
        if key and equals
    }
