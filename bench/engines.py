"""The engines that answer queries beside our server, behind one interface."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import duckdb
from deltalake import DeltaTable

from answers import Row
from generate import duck
from rust_peers import VERSIONS, call


class Engine(Protocol):
    def register(self, name: str, table: Path) -> None:
        """Makes NAME refer to the Delta table in the directory TABLE."""

    def query(self, sql: str) -> list[Row]:
        """Runs Spark SQL and brings every row into Python."""


class Peer(Engine, Protocol):
    name: str
    version: str


class DuckDB:
    """DuckDB over the table's Parquet files or, when native, over its own in-memory copy."""

    name, version = "DuckDB", duckdb.__version__

    def __init__(self, native: bool = False) -> None:
        self.kind = "TABLE" if native else "VIEW"
        self.db = duck()
        self.db.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
        self.db.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")

    def register(self, name: str, table: Path) -> None:
        files = sorted(DeltaTable(table).file_uris(), key=os.path.getmtime)
        self.db.execute(f"CREATE OR REPLACE {self.kind} {name} AS FROM read_parquet({files})")

    def query(self, sql: str) -> list[Row]:
        return self.db.execute(sql).fetchall()


class DataFusion:
    """The query engine inside delta-rs, over the table's Parquet files."""

    name, version = "DataFusion", VERSIONS["datafusion"]

    def register(self, name: str, table: Path) -> None:
        call("datafusion", "register", name, table)

    def query(self, sql: str) -> list[Row]:
        rows: list[Row] = call("datafusion", "query", sql)
        return rows


class Spark:
    """Local Spark over the table's Parquet files (it has no Delta jars here)."""

    name = "Spark"

    def __init__(self) -> None:
        from pyspark.sql import SparkSession

        settings: dict[str, bool | float | int | str | None] = {
            "spark.driver.memory": "4g",
            "spark.sql.shuffle.partitions": 2 * (os.cpu_count() or 1),
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.log.level": "ERROR",
        }
        self.spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
        self.version: str = self.spark.version

    def register(self, name: str, table: Path) -> None:
        self.spark.read.parquet(*DeltaTable(table).file_uris()).createOrReplaceTempView(name)

    def query(self, sql: str) -> list[Row]:
        return [tuple(row) for row in self.spark.sql(sql).collect()]


PEERS: dict[str, Callable[[], Peer]] = {
    "duckdb": DuckDB,
    "duckdb-native": lambda: DuckDB(native=True),
    "datafusion": DataFusion,
    "spark": Spark,
}
