"""Pieces joined into one table, with their columns matched by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from evalspec.sources.loading import (
    Loaded,
    describe,
    fetched,
    load,
    partition_of,
    position_of,
    sentinels,
    simple_dtype,
)
from evalspec.sources.piece import Flaw, Parsed, Piece, key, lazy_piece
from evalspec.sources.table import ROW, Faults, Field, ParquetFiles, Rows, Use, find_column
from evalspec.sources.times import may_be_serials, parse_times
from evalspec.spec.source import Source

_PIECE = 1 << 40  # ROW is the piece's number times this, plus the piece's own number for the row.
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "ja", "oui"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "nein", "non"), False),
}


@dataclass(frozen=True)
class Combined:
    """The Table of every format."""

    label: str
    pieces: Sequence[Piece]
    source: Source
    # Completes the pieces' files, if they are copies that so far hold only what `schema` needs.
    download: Callable[[Sequence[Use]], None] | None = None

    @cached_property
    def schema(self) -> Mapping[str, pl.DataType]:
        schema: dict[str, pl.DataType] = {}
        for piece in self.pieces:
            earlier = list(schema)
            for name, dtype in zip(piece.names, piece.dtypes, strict=True):
                if name.strip():
                    known = name if name in schema else (*find_column(name, earlier), name)[0]
                    schema[known] = _common([schema.get(known, dtype), dtype])
        for name in dict.fromkeys(name for piece in self.pieces for name in piece.partitions):
            if not find_column(name, list(schema)):
                schema[name] = pl.String()
        return {name: simple_dtype(dtype) for name, dtype in schema.items()}

    def read(self, uses: Sequence[Use]) -> Rows:
        uses = list(dict.fromkeys(uses))
        if self.download:
            self.download(uses)
        here = replace(self, pieces=[fetched(piece, uses) for piece in self.pieces])
        return here._scan(uses) or _join(
            [load(p, uses, self.source) for p in here.pieces], self.source
        )

    def _scan(self, uses: Sequence[Use]) -> Rows | None:
        """Parquet files as they are, if they agree and nothing in them needs parsing."""
        first = self.pieces[0]
        paths = {piece.parquet: piece.label for piece in self.pieces if piece.parquet}
        alike = all((p.names, p.dtypes) == (first.names, first.dtypes) for p in self.pieces)
        if len(paths) < len(self.pieces) or not alike:
            return None
        fields, in_folders = {}, []
        for use in uses:
            if (position := position_of(first, use.column)) is None:
                in_folders.append(use)
            elif self._is_ready(first.dtypes[position], use):
                name = key(position) if first.is_keyed else first.names[position]
                fields[use] = Field(name, simple_dtype(first.dtypes[position]))
            else:
                return None
        partitions = {}
        if in_folders:
            folders = self._folders(in_folders)
            if folders.faults or any(field.instant for field in folders.fields.values()):
                return None
            assert isinstance(folders.content, pl.DataFrame)
            prefix = "_" * max(map(len, first.names))  # Makes it longer than any file column.
            for use, field in folders.fields.items():
                fields[use] = Field(prefix + field.name, field.dtype)
                partitions[prefix + field.name] = folders.content[field.name]
        return Rows(ParquetFiles(list(paths), partitions, paths), fields)

    def _is_ready(self, dtype: pl.DataType, use: Use) -> bool:
        if dtype in (pl.String, pl.Categorical, pl.Enum):
            return use.kind == "text"
        if dtype.is_nested() or simple_dtype(dtype) != dtype:
            return False
        if use.kind in ("number", "ordered") and dtype.is_numeric():
            return not sentinels((*self.source.null_values, *self.source.zero_values))
        return not _is_coded_date(dtype, use, self.source)

    def _folders(self, uses: Sequence[Use]) -> Rows:
        """The values of partition columns, a row for each file."""
        values = {}
        for column in {use.column for use in uses}:
            for piece in self.pieces:
                position_of(piece, column)  # Refuses a file that is in no such folder.
            values[column] = pl.Series(
                [partition_of(p, column) for p in self.pieces], dtype=pl.String
            )
        piece = lazy_piece(f"the folders of {self.label}", pl.LazyFrame(values), "folders", ".")
        return _join([load(piece, uses, self.source)], self.source)


def _join(parts: Sequence[Loaded], source: Source) -> Rows:
    rows = pl.concat(part.rows + i * _PIECE if i else part.rows for i, part in enumerate(parts))

    def place(row: int) -> str:
        return parts[row // _PIECE].place(row % _PIECE)

    def cell(use: Use, at: int) -> str:
        part, own = parts[rows[at] // _PIECE], rows[at] % _PIECE
        value = part.cells[use].filter(part.rows == own)[0]
        return describe(part.place(own), use.column, value)

    content, fields, flaws = {ROW: rows}, {}, {}
    notes = [note for part in parts for note in part.notes]
    for i, use in enumerate(parts[0].cells):
        values, flaws[use], instants = _column(parts, use, source, cell)
        fields[use] = Field(f"c{i}", values.dtype, None if instants is None else f"c{i}_utc")
        content[f"c{i}"] = values
        if use.kind == "time" and may_be_serials(values):
            notes.append(
                f"Column {use.column!r} was read as a count of steps. If it holds Excel's serial "
                "numbers for dates, format it as dates and save the file again."
            )
        if instants is not None:
            content[f"c{i}_utc"] = instants
    if fields:
        # A doubtful row is marked at a number, which `where` is least likely to drop it by.
        marked = next((use for use in reversed(fields) if use.kind == "number"), next(iter(fields)))
        flaws[marked] = [*_spread(parts, [part.doubts for part in parts]), *flaws[marked]]
    frame = pl.DataFrame(content)
    return Rows(frame, fields, place, _faults(frame, flaws, cell), notes)


def _column(
    parts: Sequence[Loaded], use: Use, source: Source, cell: Callable[[Use, int], str]
) -> Parsed:
    if all(use in part.numbers for part in parts):
        numbers = [part.numbers[use] for part in parts]
        flaws = _spread(parts, [parsed.flaws for parsed in numbers])
        return Parsed(_stack([parsed.values for parsed in numbers], use), flaws)
    values = _stack([part.cells[use] for part in parts], use)
    if _is_coded_date(values.dtype, use, source):
        values = values.cast(pl.String)
    if values.dtype != pl.String or use.kind == "text":
        return Parsed(values)
    if use.kind == "flag":
        return _parse_flags(values)
    return parse_times(values, source.date_format, lambda at: cell(use, at))


def _is_coded_date(dtype: pl.DataType, use: Use, source: Source) -> bool:
    return use.kind == "time" and dtype.is_integer() and bool(source.date_format)


def _common(dtypes: Sequence[pl.DataType]) -> pl.DataType:
    """The type of a column that pieces disagree on. Text can hold anything, and is parsed."""
    if all(dtype == dtypes[0] for dtype in dtypes):
        return dtypes[0]
    if all(dtype.is_signed_integer() for dtype in dtypes):
        return pl.Int64()
    return pl.Float64() if all(dtype.is_numeric() for dtype in dtypes) else pl.String()


def _stack(columns: Sequence[pl.Series], use: Use) -> pl.Series:
    dtypes = [column.dtype for column in columns if column.count()] or [columns[0].dtype]
    dtype = _common(dtypes)
    if use.kind != "number" and dtype == pl.Float64 and any(d != dtype for d in dtypes):
        dtype = dtype if use.kind == "ordered" else pl.String()  # Long ids would lose digits.
    return pl.concat(_cast(column, dtype) for column in columns)


def _cast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if not column.count():
        return pl.Series(column.name, dtype=dtype).clear(len(column))
    if column.dtype.is_float() and dtype == pl.String:
        return column.fill_nan(None).cast(dtype).str.strip_suffix(".0")
    return column.cast(dtype)


def _parse_flags(text: pl.Series) -> Parsed:
    words = text.str.strip_chars().str.to_lowercase()
    values = words.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    advice = "which is neither true nor false. Write true or false, yes or no, or 1 or 0."
    return Parsed(values, [Flaw(values.is_null() & (words != ""), advice)])


def _spread(parts: Sequence[Loaded], flaws: Sequence[Sequence[Flaw]]) -> list[Flaw]:
    """Each part's flaws, as flaws of the whole table."""
    by_advice = [{advice: where for where, advice in found} for found in flaws]
    return [
        Flaw(
            pl.concat(
                found[advice] if advice in found else part.rows.is_null()
                for part, found in zip(parts, by_advice, strict=True)
            ),
            advice,
        )
        for advice in dict.fromkeys(advice for found in by_advice for advice in found)
    ]


def _faults(
    frame: pl.DataFrame, flaws: Mapping[Use, Sequence[Flaw]], cell: Callable[[Use, int], str]
) -> Faults | None:
    masks = {
        use: pl.select(pl.any_horizontal(flaw.where.fill_null(False) for flaw in found)).to_series()
        for use, found in flaws.items()
        if any(flaw.where.any() for flaw in found)
    }
    if not masks:
        return None
    names = {use: f"bad{i}" for i, use in enumerate(masks)}
    rows = frame.with_columns(masks[use].alias(name) for use, name in names.items())

    def explain(row: int, use: Use) -> str:
        at = (frame[ROW] == row).arg_true()[0]
        return f"{cell(use, at)}, {next(flaw.advice for flaw in flaws[use] if flaw.where[at])}"

    return Faults(rows.filter(pl.any_horizontal(names.values())), names, explain)
