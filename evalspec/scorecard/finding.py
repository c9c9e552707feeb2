"""A finding. It stands apart from the scorecard because `check` raises some without one."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Slice = dict[str, str | None]


class Record(BaseModel):
    """A part of a scorecard. Fields that a later release added are kept as they are."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True, serialize_by_alias=True)


class Finding(Record):
    """Something that a reader should know."""

    code: str = Field(description="A stable name for the kind of finding")
    severity: Literal["warning", "note"] = Field("warning", description="Warnings trip --strict")
    model: str | None = Field(None, description="The model that it is about")
    metric: str | None = Field(None, description="The metric that it is about")
    slice: Slice | None = Field(None, description="The group that it is about")
    message: str = Field(description="What was seen, and what to do")
    evidence: dict[str, Any] = Field(default_factory=dict, description="The numbers behind it")
    accepted: str | None = Field(None, description="The reason given under `accept`")
    line: int | None = Field(None, description="The line of the spec that it is about")

    @property
    def trips_strict(self) -> bool:
        return self.severity == "warning" and self.accepted is None
