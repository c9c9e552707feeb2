"""From an `s3://` path, glob or folder to its objects, by the rules for local files."""

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from evalspec.errors import DataError
from evalspec.sources.paths import WILDCARD, is_clutter, partitions_in
from evalspec.sources.s3.store import Object, Store

Found = dict[Object, Mapping[str, str | None]]  # Each with the values that its folders name.


def find_objects(store: Store, url: str, is_data: Callable[[Path], bool]) -> Found:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    is_folder = not key or key.endswith("/")
    # Some stores answer for a folder as if it were an empty object.
    exact = None if is_folder else store.find(bucket, key)
    if exact and exact.size:
        return {exact: {}}
    folder = key if is_folder else f"{key}/"
    wildcard = WILDCARD.search(key)
    listed = store.under(bucket, key[: wildcard.start()] if wildcard else folder, url)
    pattern: list[str] = []
    if wildcard and not any(item.key.startswith(folder) for item in listed):
        folder = key[: key.rfind("/", 0, wildcard.start()) + 1]
        pattern = key[len(folder) :].rstrip("/").split("/")
    found: Found = {}
    for item in listed:
        parts = item.key[len(folder) :].split("/")
        if item.key.startswith(folder) and parts[-1] and _matches(pattern, parts, is_data):
            found[item] = partitions_in(parts[:-1])
    if not found and not exact:
        raise DataError(
            f"{url} matches no data file. "
            "Check `path`, and give `format` if the files have no usual extension."
        )
    return found or {item: {} for item in [exact] if item}


def _matches(pattern: Sequence[str], parts: Sequence[str], is_data: Callable[[Path], bool]) -> bool:
    """Whether a glob matches a key, or a folder in which the key is a data file."""
    if not pattern:
        return not parts or (not any(map(is_clutter, parts)) and is_data(Path(parts[-1])))
    if not parts:
        return False
    shown = not is_clutter(parts[0]) or is_clutter(pattern[0])
    if pattern[0] == "**":
        deeper = shown and _matches(pattern, parts[1:], is_data)
        return deeper or _matches(pattern[1:], parts, is_data)
    is_next = shown and fnmatchcase(parts[0], pattern[0])
    return is_next and _matches(pattern[1:], parts[1:], is_data)
