import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql", reason="Spark needs the `spark` extra")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    os.environ["SPARK_CONF_DIR"] = str(Path(__file__).parent / "conf")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    warehouse = str(tmp_path_factory.mktemp("warehouse"))
    session = sql.SparkSession.builder.config("spark.sql.warehouse.dir", warehouse).getOrCreate()
    yield session
    session.stop()
