"""The parts of a spec that name what is scored: models, baselines and metrics."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_serializer, model_validator

from evalspec.metrics import catalogue
from evalspec.spec.base import Expression, Fraction, Part, Text, as_list, one_of

Method = Literal["mean", "naive", "seasonal_naive", "trailing_quantile"]
METHODS: tuple[Method, ...] = get_args(Method)
SEASONS = 8  # How many the trailing quantile looks back over.


class Prediction(Part):
    """One model's forecasts."""

    column: Text | None = Field(None, description="The column of a point forecast")
    aims_at: Fraction | Literal["mean", "median"] | None = Field(
        None, description="What the model was trained to predict: mean, median or a quantile"
    )
    quantiles: dict[Fraction, Text] | None = Field(
        None, min_length=1, description="Quantile level to column"
    )

    @field_validator("aims_at", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except ValueError:
            raise ValueError("write mean, median, or a quantile between 0 and 1.") from None

    @field_validator("quantiles", mode="wrap")
    @classmethod
    def _by_rising_level(cls, value: Any, handler: Any) -> Any:
        if (given := handler(value)) is None:
            return None
        levels = dict(sorted(given.items()))
        if len(levels) < len(value):
            raise ValueError("a level appears twice. Keep one column for each level.")
        return levels

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.column is None) == (self.quantiles is None):
            raise ValueError("give either `column` or `quantiles`.")
        if self.quantiles and self.aims_at:
            raise ValueError("`aims_at` is for a `column`. Quantiles already say their levels.")
        return self

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.column else list((self.quantiles or {}).values())

    @property
    def level(self) -> float | None:
        """The quantile that the model aims at, if it is one."""
        return 0.5 if self.aims_at == "median" else None if self.aims_at == "mean" else self.aims_at


def _named_models(value: Any) -> Any:
    if not isinstance(value, dict):
        columns = as_list(value)
        if not all(isinstance(column, str | int) for column in columns):
            raise ValueError("write a column, a list of columns, or a mapping from model names.")
        value = {column: column for column in columns}
        if len(value) < len(columns):
            raise ValueError("a column is listed twice. List each once.")
    return {
        name: {"column": model} if isinstance(model, str | int) else model
        for name, model in value.items()
    }


Predictions = Annotated[
    dict[Text, Prediction],
    BeforeValidator(
        _named_models, json_schema_input_type=str | list[str] | dict[str, str | Prediction]
    ),
]


class Baseline(Part):
    """A rival that the models must beat."""

    method: Method | Literal["none"] | None = Field(None, description="A built-in baseline")
    column: Text | None = Field(None, description="A column that holds the baseline")
    model: Text | None = Field(None, description="One of the models")

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [self.method, self.column, self.model].count(None) != 2:
            raise ValueError("give either `column` or `model`.")
        return self

    @model_serializer
    def _as_written(self) -> str | dict[str, str | None]:
        return self.method or ({"column": self.column} if self.column else {"model": self.model})

    @property
    def name(self) -> str:
        return self.method or self.column or self.model or ""


def _method_shorthand(value: Any) -> Any:
    if isinstance(value, str):
        what = "a baseline (for a column, write {column: NAME})"
        return {"method": one_of(value, [*METHODS, "none"], what)}
    return value


BaselineOrName = Annotated[
    Baseline,
    BeforeValidator(_method_shorthand, json_schema_input_type=Method | Literal["none"] | Baseline),
]


class MetricChoice(Part):
    """A metric of the catalogue, or your own."""

    name: Text = Field(description="The metric's name")
    mean_of: Expression | None = Field(
        None, description="A SQL expression over `actual`, `prediction` and any column"
    )

    @model_validator(mode="after")
    def _is_known_or_own(self) -> Self:
        if self.mean_of is None:
            catalogue.find(self.name)
        elif self.name.lower().partition("@")[0] in {*catalogue.CATALOGUE, *catalogue.ALIASES}:
            raise ValueError(f"{self.name!r} is a built-in metric. Give yours another name.")
        return self

    @model_serializer
    def _as_written(self) -> str | dict[str, str]:
        return {"name": self.name, "mean_of": self.mean_of} if self.mean_of else self.name


MetricOrName = Annotated[
    MetricChoice,
    BeforeValidator(
        lambda value: {"name": value} if isinstance(value, str) else value,
        json_schema_input_type=str | MetricChoice,
    ),
]
