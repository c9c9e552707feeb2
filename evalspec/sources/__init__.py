"""Files, objects, databases and frames, opened as tables."""

from evalspec.sources.formats import open_table
from evalspec.sources.frames import frame_table

__all__ = ["frame_table", "open_table"]
