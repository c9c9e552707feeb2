"""The cells that fastexcel gives as empty though they are not: errors and unsaved formulas."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from io import BytesIO
from xml.etree import ElementTree

import fastexcel

from evalspec.errors import DataError
from evalspec.sources.paths import File

UNSAVED = "(a formula with no saved value)"
FAILURES = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    KeyError,
)

Found = tuple[int, int, str]  # Row and column, from 0, and what the cell holds.


def valueless_cells(
    file: File, sheet: str, cells: fastexcel.ExcelSheet
) -> dict[int, list[tuple[int, str]]]:
    """Rows and their contents, by column."""
    found = None
    if zipfile.is_zipfile(file.path):
        with zipfile.ZipFile(file.path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                found = _from_xml(archive, sheet)
    columns = defaultdict(list)
    for row, column, word in _from_binary(file, cells) if found is None else found:
        columns[column].append((row, word))
    return columns


def _from_xml(archive: zipfile.ZipFile, sheet: str) -> list[Found]:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = {entry.get("name"): entry for entry in book.iterfind(".//{*}sheet")}[sheet]
    link_id = next(value for name, value in entry.items() if name.endswith("}id"))
    target = {link.get("Id"): link.attrib["Target"] for link in links}[link_id]
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not re.search(rb"""t=["']e["']|[<:]f[ >/]""", xml):
        return []
    found, zeros, calculated = [], [], False
    for row, column, cell in _cells(xml):
        value, formula = cell.findtext("{*}v"), cell.findtext("{*}f")
        if cell.get("t") == "e":
            found.append((row, column, value or "#VALUE!"))
        elif formula is not None:
            unsaved = (row, column, f"={formula} {UNSAVED}")
            if value == "0":
                zeros.append(unsaved)
            elif value or (value is not None and cell.get("t") == "str"):
                calculated = True
            else:
                found.append(unsaved)
    # Some libraries save 0 for every formula, and ask the spreadsheet to work them out.
    stale = not calculated and book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    return found + zeros if stale else found


def _cells(xml: bytes) -> Iterator[tuple[int, int, ElementTree.Element]]:
    row = 0
    for _, element in ElementTree.iterparse(BytesIO(xml)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 1)), 0
            for cell in element.iterfind("{*}c"):
                column = _column_number(cell.get("r", "")) or column + 1
                yield row - 1, column - 1, cell
            element.clear()


def _column_number(reference: str) -> int:
    letters = reversed(reference.rstrip("0123456789"))
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(letters))


def _from_binary(file: File, cells: fastexcel.ExcelSheet) -> list[Found]:
    if not find_spec("pyarrow"):  # fastexcel lists errors only beside a pyarrow table.
        raise DataError(
            f"{file.label} is a binary workbook, whose error cells would pass for empty ones. "
            "Save it as .xlsx, or run `pip install pyarrow`."
        )
    _, errors = cells.to_arrow_with_errors()
    left = cells.selected_columns[0].absolute_index
    above = cells.to_polars().height - cells.total_height
    return [
        (above + error.position[0], left + error.position[1], _error_word(error.detail))
        for error in (errors.errors if errors else ())
        if "Error(" in error.detail
    ]


def _error_word(detail: str) -> str:
    name = detail.partition("Error(")[2].partition(")")[0]
    return {"NA": "#N/A", "Div0": "#DIV/0!"}.get(name, f"#{name.upper()}!")
