"""Where a table comes from, and how it is written."""

import re
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from evalspec.spec.base import MANY, Expression, Names, Part, Text, as_list

Format = Literal["csv", "tsv", "parquet", "arrow", "jsonl", "excel", "sqlite", "duckdb"]
Words = Annotated[tuple[str, ...], MANY]


class Source(Part):
    """A table: files, a database table or a query."""

    path: Names = Field((), description="Files, globs or folders, relative to the spec; or s3://")
    format: Format | None = Field(None, description="The format, if the extension does not tell")
    database: str | None = Field(
        None, description="${NAME}: the environment variable that holds a PostgreSQL URL"
    )
    table: Text | None = Field(None, description="A table of the database, or of Spark's catalog")
    query: Text | None = Field(None, description="A read-only query on the database")
    columns: dict[Text, Expression] = Field(
        default_factory=dict, description="New columns: name to SQL expression"
    )
    where: Expression | None = Field(None, description="A SQL condition that rows must meet")
    sheet: Text | None = Field(None, description="The Excel sheet")
    encoding: Text | None = Field(None, description="A text file's encoding, if not UTF-8")
    delimiter: Text | None = Field(None, description="The character between a text file's cells")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark")
    date_format: Text | None = Field(None, description="A strftime pattern, such as %d/%m/%Y")
    null_values: Words = Field((), description="Words that mean a missing number")
    zero_values: Words = Field((), description="Words that mean the number 0")

    @field_validator("path", mode="before")
    @classmethod
    def _paths_as_text(cls, value: Any) -> Any:
        return [fspath(path) if isinstance(path, PathLike) else path for path in as_list(value)]

    @field_validator("path")
    @classmethod
    def _holds_no_password(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        # Paths are shown in messages and scorecards.
        if any(re.match(r"\s*(postgres[\w+]*://|[\w+]+://[^/]*:.*@)", path) for path in paths):
            raise ValueError(
                "a path cannot hold a login. Write `database: ${NAME}` for PostgreSQL, with the "
                "URL in the environment variable NAME. S3's keys come from the environment too."
            )
        return paths

    @field_validator("database")
    @classmethod
    def _names_a_variable(cls, value: str | None) -> str | None:
        # The value is not echoed: it may be a URL with a password.
        if value is not None and not re.fullmatch(r"\$\{[A-Za-z_]\w*\}", value):
            raise ValueError(
                "write ${NAME}, and put the URL in the environment variable NAME, "
                "so that no password is kept in the spec."
            )
        return value

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, value: str | None) -> str | None:
        try:
            "a".encode(value or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"{value!r} is not an encoding. Write one such as cp1252, utf-16 or shift_jis."
            ) from None
        return value

    @field_validator("delimiter")
    @classmethod
    def _is_one_character(cls, value: str | None) -> str | None:
        if value is not None and value.lower() in ("tab", r"\t"):
            return "\t"
        if value is not None and (len(value) > 1 or value in '"\r\n\0' or value.isalnum()):
            raise ValueError(f"{value!r} is not a delimiter. Write one sign, such as ';', or tab.")
        return value

    @field_validator("date_format")
    @classmethod
    def _is_a_date_pattern(cls, value: str | None) -> str | None:
        if value is None:
            return None
        pattern = value.replace("%-", "%").replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
        codes = re.findall("%(.?)", pattern)
        known = set(codes) <= set("aAbBdfGHIjmMpSuUVwWyYzZ%") and len(set(codes)) == len(codes)
        if not known or not set(codes) & set("YyG"):
            raise ValueError(
                f"{value!r} is not a date pattern. Write one with a year and each part once, "
                "such as '%d/%m/%Y' or '%m/%d/%y %H:%M'."
            )
        return pattern

    @model_validator(mode="after")
    def _has_one_meaning_for_each_word(self) -> Self:
        if both := sorted(set(self.null_values) & set(self.zero_values)):
            raise ValueError(f"list {both[0]!r} under `null_values` or `zero_values`, not both.")
        return self

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.path and self.database:
            raise ValueError("give `path` or `database`, not both.")
        if self.table and self.query:
            raise ValueError("give `table` or `query`, not both.")
        if self.database and not (self.table or self.query):
            raise ValueError("a `database` needs a `table` or a `query`.")
        if not (self.path or self.database or self.table):
            raise ValueError("give a `path`, or a `database` with a `table` or `query`.")
        return self


class Lookup(Source):
    """A table joined many-to-one, to add columns."""

    keys: Names = Field(min_length=1, description="The columns to join on")


def _path_shorthand(value: Any) -> Any:
    return {"path": value} if isinstance(value, str | PathLike | list | tuple) else value


SourceOrPath = Annotated[
    Source, BeforeValidator(_path_shorthand, json_schema_input_type=str | list[str] | Source)
]
