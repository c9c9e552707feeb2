"""Spark's errors, as one line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger

from evalspec.errors import DataError

FAILURES = (PySparkException, Py4JError)


def cause(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip()]
    coded = (line[line.index("[") :] for line in lines if re.search(r"\[[A-Z_.]{8,}\]", line))
    return (
        next(coded, lines[0] if lines else type(error).__name__)
        .split(" SQLSTATE")[0][:400]
        .rstrip(". ")
    )


@contextmanager
def explained() -> Iterator[None]:
    # PySpark would also log the error, with its whole Java trace.
    loggers = [
        PySparkLogger.getLogger(f"{kind}QueryContextLogger") for kind in ("SQL", "DataFrame")
    ]
    for logger in loggers:
        logger.addFilter(_never)
    try:
        yield
    except FAILURES as error:
        raise DataError(f"{cause(error)}.") from None
    finally:
        for logger in loggers:
            logger.removeFilter(_never)


def _never(_record: object) -> bool:
    return False
