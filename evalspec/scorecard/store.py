"""Stored runs. A run is whole or absent, is never overwritten, and `latest` always opens."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import ConfigDict, ValidationError

from evalspec.errors import DataError, EvalspecError
from evalspec.scorecard.model import FORMAT_VERSION, Scorecard, Summary

JSON, MARKDOWN, PARQUET = "scorecard.json", "scorecard.md", "scores.parquet"
PARTIAL = ".partial-"
AFTER_SUMMARY = b',"spec":{'  # A scorecard's JSON has the fields of its summary first.
RUN_ID = re.compile(r"[\d-]+_\d{8}T\d{12}Z_[0-9a-f]+")
Stored = TypeVar("Stored", bound=Summary)


class NewerFormatError(DataError):
    """A later release wrote this scorecard."""


class _Brief(Summary):
    model_config = ConfigDict(extra="ignore")


def new_run_id(as_of: date | int | None, now: datetime) -> str:
    """Ids sort by the day that they speak of and then by age, so the last is the latest."""
    day = f"{as_of:020d}" if isinstance(as_of, int) else min(as_of or now.date(), now.date())
    return f"{day}_{now.astimezone(UTC):%Y%m%dT%H%M%S%f}Z_{os.urandom(3).hex()}"


def save(card: Scorecard, out: Path) -> Path:
    """Store a run under `out`, and give its folder."""
    home = out / card.name
    partial = home / f"{PARTIAL}{card.run.id}"
    failure = f"The scorecard could not be stored in {home}"
    try:
        partial.mkdir(parents=True)
        with _durable(partial / PARQUET) as stream, ThreadPoolExecutor(1) as pool:
            write = card.to_polars().write_parquet
            scores = pool.submit(write, stream, compression="snappy", statistics=False)
            _write(partial / JSON, card.to_json().encode())
            _write(partial / MARKDOWN, card.to_markdown().encode())
            scores.result()
        stored = partial.rename(home / card.run.id)
        failure = f"The scorecard is in {stored}, but `latest` could not be refreshed"
        _refresh_latest(home, stored)
    except OSError as error:
        raise EvalspecError(
            f"{failure}: {error.strerror or error}. "
            "Free some space, or choose another folder with --out."
        ) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    _sweep(home)
    return stored


def runs_in(home: Path) -> list[Path]:
    """The folders of a spec's runs, oldest first."""
    if not home.is_dir():
        return []
    return sorted(path for path in home.iterdir() if RUN_ID.fullmatch(path.name))


def load_scorecard(path: str | os.PathLike[str]) -> Scorecard:
    """Open a stored scorecard: its JSON file, or its run's folder."""
    file = Path(path) / JSON if Path(path).is_dir() else Path(path)
    card = _open(file, Scorecard)
    for folder in (file.parent, file.parent / card.run.id):
        if folder.name == card.run.id and (folder / PARQUET).is_file():
            return card.with_frame(folder / PARQUET)
    return card


def summaries(home: Path, *, newest_first: bool = False) -> Iterator[Summary | DataError]:
    """Each stored run, oldest first, or why it does not open."""
    for folder in runs_in(home)[:: -1 if newest_first else 1]:
        try:
            yield _head(folder / JSON) or _open(folder / JSON, _Brief)
        except DataError as error:
            yield error


def _head(file: Path) -> Summary | None:
    """The summary from the file's start, so that a run's size does not slow a history.

    None when the file is not as `save` wrote it, and only reading all of it can tell why.
    """
    with suppress(OSError, ValidationError), file.open("rb") as stream:
        content = b""
        while AFTER_SUMMARY not in content and (more := stream.read(len(content) + 16_384)):
            content += more
        stream.seek(-2, os.SEEK_END)
        # The only line break is the last byte, so a file that was cut short lacks it.
        if AFTER_SUMMARY in content and stream.read() == b"}\n":
            summary = _Brief.model_validate_json(content.partition(AFTER_SUMMARY)[0] + b"}")
            return summary if summary.format_version <= FORMAT_VERSION else None
    return None


def _open(file: Path, model: type[Stored]) -> Stored:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise DataError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    try:
        stored = model.model_validate_json(content)
        version: Any = stored.format_version
    except ValidationError:
        version = None
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            version = json.loads(content)["format_version"]
        if not (isinstance(version, int) and version > FORMAT_VERSION):
            raise DataError(
                f"{file} is damaged, or is not a scorecard. Run its spec again."
            ) from None
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{file} is in scorecard format {version}, which is newer than this evalspec's "
            f"format {FORMAT_VERSION}. Upgrade evalspec to open it."
        )
    return stored


def _write(file: Path, content: bytes) -> None:
    with _durable(file) as stream:
        stream.write(content)


@contextmanager
def _durable(file: Path) -> Iterator[BinaryIO]:
    with file.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


def _refresh_latest(home: Path, stored: Path) -> None:
    """Whoever copies looks again afterwards, so concurrent runs end on the newest with no lock."""
    copied = None
    while (newest := _newest(home, stored)) != copied and newest:
        if copied is None and _latest_id(home) > newest.name:
            return  # A newer run's folder was pruned, and this one is a backfill.
        for source, name in ((JSON, "latest.json"), (MARKDOWN, "latest.md")):
            with tempfile.TemporaryDirectory(dir=home, prefix=PARTIAL) as folder:
                _write(Path(folder, name), (newest / source).read_bytes())
                Path(folder, name).replace(home / name)
        copied = newest


def _newest(home: Path, stored: Path) -> Path | None:
    for folder in reversed(runs_in(home)):
        with suppress(DataError):
            if folder == stored:
                return folder
            if (folder / MARKDOWN).is_file():
                with suppress(NewerFormatError):
                    _open(folder / JSON, _Brief)
                return folder
    return None


def _latest_id(home: Path) -> str:
    try:
        return _open(home / "latest.json", _Brief).run.id
    except DataError:
        return ""


def _sweep(home: Path) -> None:
    """Remove what killed runs left, once no living run can own it."""
    for leftover in home.glob(f"{PARTIAL}*"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > 24 * 3600:
                shutil.rmtree(leftover)
