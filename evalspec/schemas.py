"""JSON Schemas, for editors and for programs that read scorecards."""

import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evalspec.metrics.catalogue import ALIASES, CATALOGUE
from evalspec.metrics.listing import listing
from evalspec.scorecard.model import Scorecard
from evalspec.spec.model import Spec


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        # An editor reads 2025 as a number and true as a flag, where a spec takes them as text.
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}


def spec_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_AsWritten)
    schema["$defs"]["MetricName"] = _metric_name()
    name = {"$ref": "#/$defs/MetricName"}
    one = {"anyOf": [name, {"$ref": "#/$defs/MetricChoice"}]}
    schema["properties"]["metrics"]["anyOf"] = [one, {"type": "array", "items": one}]
    # A gate may also name one of the user's own metrics.
    schema["$defs"]["Gate"]["properties"]["metric"]["anyOf"].insert(0, name)
    del schema["properties"]["name"]["default"]  # It stands for the file's stem.
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema}


def scorecard_schema() -> dict[str, Any]:
    return {"$schema": GenerateJsonSchema.schema_dialect, **Scorecard.model_json_schema()}


def _metric_name() -> dict[str, Any]:
    """The constants are what an editor offers, and the pattern is all that it allows."""
    offered = [{"const": each.example, "description": each.meaning} for each in listing()]
    names = "|".join([*CATALOGUE, *ALIASES])
    any_case = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", names)
    allowed = {"type": "string", "pattern": f"^({any_case}) *(@ *[-+0-9.eE]+)?$"}
    return {"description": "A metric of the catalogue", "anyOf": [*offered, allowed]}
