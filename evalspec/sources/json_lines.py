"""Reads JSON Lines, and names the line that is not an object."""

import json
from typing import NoReturn

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.paths import File, reading
from evalspec.sources.piece import Piece, lazy_piece
from evalspec.sources.table import Expected
from evalspec.sources.text import TextFile
from evalspec.spec.source import Source


def open_json_lines(file: File, source: Source, _expected: Expected) -> Piece:
    text = TextFile(file, source.encoding)
    with text.open() as stream:
        content = stream.read().encode()
    if not content.strip():
        raise DataError(f"{file.label} is empty. Export it again.")
    with reading(file.label, "JSON Lines"):
        try:
            # Every line counts towards the types, so that a late 0.4 is not rounded.
            frame = pl.read_ndjson(content, infer_schema_length=None)
        except pl.exceptions.PolarsError:
            _refuse_bad_line(file.label, content)
            raise
    return lazy_piece(file.label, frame.lazy(), "JSON Lines", decimal=".")


def _refuse_bad_line(label: str, content: bytes) -> None:
    for number, line in enumerate(content.split(b"\n"), 1):
        try:
            if line.strip() and not isinstance(json.loads(line, parse_constant=_not_json), dict):
                raise ValueError("it is another kind of value")
        except (ValueError, RecursionError) as error:
            raise DataError(
                f"{label}:{number} is not a JSON object ({getattr(error, 'msg', error)}). "
                "Write one whole object on each line."
            ) from error


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"JSON has null, but no {word}")
