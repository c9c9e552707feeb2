"""Charts as inline SVG, which is small, prints sharply and shows with scripts turned off."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from evalspec.render.document import printable
from evalspec.render.report.tables import clipped

INK, GREY, GRID = "#1c2530", "#7b8794", "#e6eaef"
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
WIDTH, HEIGHT = 4.6, 2.3  # Inches. At this size text reads on a phone and on a desktop.
LONGEST_TICK = 24
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "evalspec",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],  # It ships with Matplotlib, which measures text by it.
    "axes.edgecolor": GRID,
    "axes.axisbelow": True,
    "axes.labelcolor": "#52606d",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": GRID,
    "xtick.labelcolor": "#52606d",
    "ytick.labelcolor": "#52606d",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
}

Values = Sequence[float | None]
Format = Callable[[float], str]


class Series(NamedTuple):
    name: str
    colour: str
    values: Values
    dashed: bool = False


class Bar(NamedTuple):
    name: str
    colour: str
    value: float
    low: float | None
    high: float | None


class Chart(NamedTuple):
    title: str
    svg: str
    legend: Sequence[Series] = ()


def lines(title: str, labels: Sequence[str], series: Sequence[Series], show: Format) -> Chart:
    """Values along evenly spaced labels, such as times or horizons."""
    with _axes() as axes:
        _draw_lines(axes, range(len(labels)), series, show)
        ticks = [_tick(label) for label in labels]
        fitting = max(44 // (max(map(len, ticks)) + 1), 2)
        places = range(0, len(ticks), -(-len(ticks) // fitting))
        axes.set_xticks(places, [ticks[place] for place in places])
        axes.axhline(0, color=GREY, linewidth=0.8)
        return Chart(title, _svg(axes), series)


def curves(
    title: str,
    places: Sequence[float],
    series: Sequence[Series],
    show: Format,
    ticks: dict[float, str],
) -> Chart:
    """Values against a number."""
    with _axes() as axes:
        _draw_lines(axes, places, series, show)
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_ylim(bottom=0)
        return Chart(title, _svg(axes), series)


def bars(title: str, labels: Sequence[str], series: Sequence[Series], show: Format) -> Chart:
    """For each label, one bar a series."""
    with _axes(_height(len(labels), len(series))) as axes:
        thickness = 0.76 / len(series)
        for index, each in enumerate(series):
            offset = (index - (len(series) - 1) / 2) * thickness
            places = [place + offset for place in range(len(labels))]
            axes.barh(places, _gapped(each.values), thickness * 0.9, color=each.colour)
        _label_rows(axes, labels, show)
        return Chart(title, _svg(axes), series)


def intervals(title: str, rows: Sequence[Bar], show: Format) -> Chart:
    """One bar each, with its interval."""
    with _axes(_height(len(rows), 2)) as axes:
        for place, bar in enumerate(rows):
            axes.barh(place, bar.value, 0.6, color=bar.colour)
            if bar.low is not None and bar.high is not None:
                axes.plot([bar.low, bar.high], [place, place], "|-", color=INK, linewidth=1.2)
        _label_rows(axes, [bar.name for bar in rows], show)
        return Chart(title, _svg(axes))


@contextmanager
def _axes(height: float = HEIGHT) -> Iterator[Axes]:
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # The browser draws the letters, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does")
        yield Figure((WIDTH, height), layout="constrained").subplots()


def _height(rows: int, bars_a_row: int) -> float:
    return 0.5 + rows * max(0.2, 0.08 + 0.12 * bars_a_row**0.7)


def _tick(label: str) -> str:
    return clipped(printable(label), LONGEST_TICK)


def _gapped(values: Values) -> list[float]:
    return [float("nan") if value is None else value for value in values]


def _draw_lines(
    axes: Axes, places: Sequence[float], series: Sequence[Series], show: Format
) -> None:
    for each in series:
        # A line does not show a value that stands between two gaps.
        has_dots = not each.dashed and (len(places) <= 16 or None in each.values)
        axes.plot(
            places,
            _gapped(each.values),
            color=each.colour,
            linestyle="--" if each.dashed else "-",
            linewidth=1.6,
            marker="o" if has_dots else "",
            markersize=3,
        )
    axes.grid(axis="y")
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: show(value)))


def _label_rows(axes: Axes, labels: Sequence[str], show: Format) -> None:
    axes.set_yticks(range(len(labels)), [_tick(label) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(axis="x")
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: show(value)))


def _svg(axes: Axes) -> str:
    """Matplotlib escapes the labels. The XML preamble has no place inside HTML."""
    figure, buffer = axes.get_figure(root=True), io.StringIO()
    assert figure
    blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(buffer, format="svg", transparent=True, metadata=blank)
    text = buffer.getvalue()
    return text[text.index("<svg") :]
