"""Whatever a label holds, it is shown as text."""

import re

import polars as pl
import pytest
from markdown_it import MarkdownIt

import evalspec

LABELS = [
    "<img src=x onerror=alert(1)>",
    "</td></table><!--",
    "[link](https://example.invalid) ![image](x.png)",
    "**bold** _slanted_ ~~struck~~",
    "a | b \\| c \\",
    "`` ` ``<b>x</b>",
    "&lt; &#60; &",
    "# Heading",
    "> quote",
    "- item",
    "1. item",
    "```",
    "[ref]: https://example.invalid",
]
STEERING = [
    "a\n\n# Heading\n::error::x",
    "\x1b[2J\x1b]0;title\x07",
    "a\rb\x08\x9b31m\x85",
    "\u202eright to left",
    "::add-mask::x",
    "##[error]x",
    "##vso[task.complete]",
]
OURS = {"heading", "paragraph", "bullet_list", "list_item", "inline", "text", "strong"}
OURS |= {"code_inline", "table", "thead", "tbody", "tr", "th", "td"}
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def card_with(label):
    """The label is a model, a metric, a slicing, a group, a currency and every remark."""
    table = pl.DataFrame({"y": range(10, 50), "group": [label, "plain"] * 20})
    table = table.with_columns(p=pl.col("y") * pl.when(group="plain").then(1).otherwise(0.5))
    spec = {
        "description": label,
        "actual": "y",
        "predictions": {label: "p"},
        "metrics": ["mae", {"name": label, "mean_of": "y"}],
        "slices": label,
        "costs": {"per_unit_high": 1, "per_unit_low": 2, "currency": label, "note": label},
        "gates": {"metric": "mae", "each": label, "max": 0},
        "accept": {"finding": "biased-slice", "reason": label},
    }
    return evalspec.run(spec, table.rename({"group": label}))


def tokens(markdown):
    return [t for block in MARKDOWN.parse(markdown) for t in (block, *(block.children or ()))]


def outline(markdown):
    return [token.type for token in tokens(markdown) if token.type != "text"]


@pytest.fixture(scope="module")
def plain():
    return outline(card_with("label").to_markdown())


@pytest.mark.parametrize("label", LABELS + STEERING)
def test_a_label_adds_no_markup(label, plain):
    found = outline(card_with(label).to_markdown())
    assert found == plain
    assert {re.sub("_(open|close)$", "", kind) for kind in found} <= OURS


@pytest.mark.parametrize("label", LABELS)
def test_a_label_reads_as_it_was_written(label):
    texts = [
        token.content for token in tokens(card_with(label).to_markdown()) if token.type == "text"
    ]
    assert label in [text.replace("\u2060", "") for text in texts]


def test_a_label_mentions_nobody():
    markdown = card_with("@someone #12 www.example.invalid").to_markdown()
    assert not re.search(r"@someone|#12|www\.", markdown)


@pytest.mark.parametrize("label", STEERING)
def test_no_line_steers_a_terminal(label):
    card = card_with(label)
    assert (str(card) + card.to_markdown()).replace("\n", "").isprintable()


@pytest.mark.parametrize("label", STEERING)
def test_no_line_is_a_workflow_command(label):
    card = card_with(label)
    assert not re.search(r"^\s*::|##(vso)?\[", str(card) + card.to_markdown(), re.MULTILINE)
