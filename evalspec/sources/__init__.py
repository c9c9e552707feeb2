"""Files, objects, databases and frames, opened as tables."""

from evalspec.sources.frames import frame_table
from evalspec.sources.opening import open_table

__all__ = ["frame_table", "open_table"]
