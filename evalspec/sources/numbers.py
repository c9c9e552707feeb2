"""Numbers as people write them."""

from collections.abc import Callable, Mapping
from functools import cached_property

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.piece import Flaw, Parsed, mask
from evalspec.spec.source import Source

_MISSING = ("", "na", "n/a", "#n/a", "null", "nan")
_OTHER = {".": ",", ",": "."}
_SPACES = " \u00a0\u202f\u2009"  # Also no-break and thin ones.
_SAMPLE = 500
_CURRENCY = (
    r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN"
    r"|ZAR|kr\.?|Fr\.|zł|Kč|Ft|円|元)"
)


def _pattern(mark: str) -> str:
    """A whole bare number. Thousands marks must stand in their places, all of one kind."""
    groups = [rf"[1-9][0-9]{{0,2}}(?:[{sign}][0-9]{{3}})+" for sign in (_OTHER[mark], _SPACES, "'")]
    if mark == ".":
        groups.append(r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")  # Lakhs and crores.
    plain = rf"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    return rf"^[+-]?(?:{plain}|(?:{'|'.join(groups)})(?:[{mark}][0-9]*)?)$"


_BARE = {mark: _pattern(mark) for mark in _OTHER}


class _Column:
    """A column's text, less the words that the spec gives a meaning."""

    def __init__(self, text: pl.Series, source: Source) -> None:
        self.zeros = None
        if source.null_values or source.zero_values:
            words = text.str.strip_chars()
            self.zeros = words.is_in([word.strip() for word in source.zero_values]).arg_true()
            declared = [word.strip() for word in (*source.null_values, *source.zero_values)]
            text = text.set(words.is_in(declared), None)
        self.text = text

    @cached_property
    def plain(self) -> pl.Series:
        return self.text.cast(pl.Float64, strict=False)

    def left_by(self, values: pl.Series) -> pl.Series:
        """The positions of the cells that hold something, yet have no value."""
        if values.null_count() == self.text.null_count():
            return pl.Series(dtype=pl.UInt32)
        return (values.is_null() & self.text.is_not_null()).arg_true()

    def parse(self, mark: str) -> Parsed:
        """Each step is slower than the last, and sees only the cells that are still unread."""
        values = self.plain if mark == "." else _plain_with_comma(self.text)
        for step in (_bare, _dressed):
            if len(left := self.left_by(values)):
                values = values.clone().scatter(left, step(self.text.gather(left), mark))
        if not values.is_finite().all():
            values = values.set(~values.is_finite(), None)
        flaws = self._flaws(self.left_by(values), mark)
        if self.zeros is not None:
            values = values.scatter(self.zeros, 0.0)
        return Parsed(values, flaws)

    def _flaws(self, left: pl.Series, mark: str) -> list[Flaw]:
        words = self.text.gather(left).str.strip_chars()
        bad = ~words.str.to_lowercase().is_in(_MISSING)
        if not bad.any():
            return []
        left, words = left.filter(bad), words.filter(bad)
        dash = words.str.contains(r"^[^\w#]*\p{Pd}[^\w]*$")
        other = _dressed(words, _OTHER[mark]).is_finite().fill_null(False)
        advice = {
            "which may mean 0 or a missing number. "
            "List it under `zero_values` or under `null_values`.": dash,
            f"but the file's decimal mark is taken to be {mark!r}. "
            "Write every number with one mark, and give it as `decimal`.": other,
            "which is not a finite number. "
            "Correct it, or list it under `null_values` if it means a missing one, "
            "as in `data: {path: FILE, null_values: [WORD]}`.": ~dash & ~other,
        }
        return [
            Flaw(mask(len(self.text), left.filter(found)), text)
            for text, found in advice.items()
            if found.any()
        ]


def parse_numbers(
    texts: Mapping[str, pl.Series],
    source: Source,
    default: str | None,
    cell: Callable[[str, int], str],
) -> dict[str, Parsed]:
    """One file's number columns, with one decimal mark. `cell` describes a cell for a message."""
    columns = {name: _Column(text, source) for name, text in texts.items()}
    if not columns:
        return {}
    mark = source.decimal or _settle(columns, default, cell)
    return {name: column.parse(mark) for name, column in columns.items()}


def count_numbers(text: pl.Series) -> int:
    """How many cells are numbers under either mark."""
    return _dressed(text, ".").fill_null(_dressed(text, ",")).count()


def _settle(
    columns: Mapping[str, _Column], default: str | None, cell: Callable[[str, int], str]
) -> str:
    if mark := _vote(pl.concat(column.text.head(_SAMPLE) for column in columns.values())):
        return mark
    if default == ".":
        unread = pl.concat(c.text.gather(c.left_by(c.plain)) for c in columns.values())
        if _vote(unread) != ",":
            return default
    if mark := _vote(pl.concat(column.text for column in columns.values())) or default:
        return mark
    for name, column in columns.items():
        marked = column.text.str.contains("[.,]").arg_true()
        if len(marked) and len(
            found := _dressed(column.text[marked], ".").is_not_null().arg_true()
        ):
            raise DataError(
                f"{cell(name, marked[found[0]])}, where the mark may stand for decimals or for "
                "thousands, and no other number settles it. Give `decimal: '.'` or `decimal: ','`."
            )
    return "."


def _vote(text: pl.Series) -> str | None:
    """The mark of most of the numbers that can be read only one way."""
    marked = text.filter(text.str.contains("[.,]"))
    if marked.is_empty():
        return None
    if marked.str.contains("[^0-9.,-]|.-").any():
        marked = _undress(marked).str.strip_suffix("%")
    point, comma = (marked.str.contains(_BARE[mark]) for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    return "," if commas > points else "." if points else None


def _plain_with_comma(text: pl.Series) -> pl.Series:
    cell = pl.first()
    digits = pl.when(~cell.str.contains(".", literal=True)).then(cell)
    return _floats(text, digits.str.replace(",", ".", literal=True))


def _floats(text: pl.Series, digits: pl.Expr) -> pl.Series:
    """By a lazy frame, as Polars then shares the work among its threads."""
    return text.to_frame().lazy().select(digits.cast(pl.Float64, strict=False)).collect()[:, 0]


def _bare(text: pl.Series, mark: str, exponent: pl.Series | None = None) -> pl.Series:
    digits: pl.Expr = pl.when(pl.first().str.contains(_BARE[mark])).then(pl.first())
    digits = digits.str.replace_all(_OTHER[mark], "", literal=True)
    digits = digits.str.replace_all(f"[{_SPACES}']", "")
    if mark == ",":
        digits = digits.str.replace(",", ".", literal=True)
    if exponent is not None:
        digits += exponent
    return _floats(text, digits)


def _dressed(text: pl.Series, mark: str) -> pl.Series:
    bare = _undress(text)
    # An exponent gives exactly the number that 0.123 would; dividing 12.3 by 100 does not.
    percent = bare.str.ends_with("%").replace_strict({True: "e-2", False: ""}, default="")
    return _bare(bare.str.strip_suffix("%"), mark, exponent=percent)


def _undress(text: pl.Series) -> pl.Series:
    """Without currency, and with a leading minus for brackets or a trailing one."""
    typeset = {"\u2212": "-", "\u2019": "'"}  # A minus sign and a curly apostrophe.
    return (
        text.str.replace_many(typeset)
        .str.strip_chars()
        .str.replace(rf"^([(+-]?)\s*{_CURRENCY}\s*", "${1}")
        .str.replace(rf"\s*{_CURRENCY}([)-]?)$", "${1}")
        .str.replace(r"^\(\s*(.*?)\s*\)$|^(.+)-$", "-${1}${2}")
        .str.replace(r"\s%", "%")
    )
