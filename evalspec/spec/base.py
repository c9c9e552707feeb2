"""What the spec's models share: strictness, shorthands and small scalar types."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from evalspec.errors import suggest

# How a column is read. `ordered` is a number or a time, whichever its cells hold.
Kind = Literal["number", "time", "text", "flag", "ordered"]


class Part(BaseModel):
    """A mapping in a spec."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        serialize_by_alias=True,
        defer_build=True,
    )


class OneOrMany:
    """Marks a tuple that may be written as one bare item."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_before_validator_function(as_list, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        many = handler(schema)
        return {"anyOf": [many["items"], many]}


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def one_of(value: str, valid: Iterable[str], what: str) -> str:
    options = list(valid)
    if value not in options:
        raise ValueError(f"{value!r} is not {what}. {suggest(value, options)}")
    return value


def fold(name: str) -> str:
    """A column name without its letter case and outer spaces."""
    return name.strip().casefold()


def scalar_sql(text: str) -> str:
    # sqlglot is slow to import, and most specs have no expression.
    from evalspec.spec.expressions import parse

    parse(text)
    return text


def _to_nine_decimals(level: float) -> float:
    if not 0 < round(level, 9) < 1:
        raise ValueError("to 9 decimals, this must be between 0 and 1.")
    return round(level, 9)


MANY = OneOrMany()
Text = Annotated[str, Field(min_length=1)]
Names = Annotated[tuple[Text, ...], MANY]
Expression = Annotated[Text, AfterValidator(scalar_sql)]
Fraction = Annotated[float, Field(gt=0, lt=1), AfterValidator(_to_nine_decimals)]
