"""Changes to a table, against delta-rs. Each run gets a fresh copy, which delta-rs then reads back."""

import math
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

from answers import require
from engines import DuckDB
from generate import SNAPPY, cached, generate
from harness import Item, Setup, Trial, Workload, timed
from rust_peers import VERSIONS, call
from server import OURS, Server

SMALL_FILES = COMMITS = 200
SCATTERED = "o_custkey % 100 = 7"
CHANGES = f"""
    SELECT * REPLACE ('changed' AS o_comment) FROM orders WHERE {SCATTERED} UNION ALL
    SELECT * REPLACE (o_orderkey + 1000000000000 AS o_orderkey) FROM orders WHERE o_custkey % 100 = 8"""
EVENTS = pa.schema({"id": pa.int64(), "note": pa.string()})


@dataclass(frozen=True)
class Change:
    start: Path | None  # the table to copy; None when the change creates it
    ours: Callable[[Server, Path], object]
    deltalake: Callable[[Path], object]
    want: str  # the rows afterwards, as a DuckDB query
    commits: int = 1
    most_files: float = math.inf


def statements(*sql: str) -> Callable[[Server, Path], object]:
    """Our side of a change. Opening the table is timed, as it is for delta-rs."""

    def run(server: Server, table: Path) -> None:
        server.register("bench_target", table)
        for each in sql:
            server.query(each)

    return run


def deltalake(method: str, *args: object) -> Callable[[Path], object]:
    """The peer's side of a change: a method in rust_peer_process.py."""
    return partial(call, "deltalake", method, *args)


def scan(table: Path) -> pa.RecordBatchReader:
    files = SubTreeFileSystem(str(table), LocalFileSystem())
    return DeltaTable(table).to_pyarrow_dataset(filesystem=files).scanner().to_reader()


def items(setup: Setup) -> Iterator[Item]:
    setup.versions["delta-rs"] = VERSIONS["deltalake"]
    tpch = generate("tpch", setup.scale)
    orders = tpch / "orders"
    reference = DuckDB()
    reference.register("orders", orders)
    reference.register("lineitem", tpch / "lineitem")

    def ctas() -> Change:
        source = setup.fresh_copy(tpch / "lineitem")
        shutil.rmtree(source / "_delta_log")
        return Change(
            None,
            lambda server, table: server.register("bench_target", table, f"SELECT * FROM parquet.`{source}`"),
            deltalake("ctas", source),
            "FROM lineitem",
        )

    def merge() -> Change:
        source = setup.new_path()
        write_deltalake(source, reference.db.sql(CHANGES).to_arrow_table(), writer_properties=SNAPPY)
        setup.server.register("bench_changes", source)
        on = "t.o_orderkey = s.o_orderkey"
        return Change(
            orders,
            statements(
                f"MERGE INTO bench_target t USING bench_changes s ON {on} "
                "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
            ),
            deltalake("merge", source, on),
            f"FROM orders WHERE NOT ({SCATTERED}) UNION ALL {CHANGES}",
        )

    def update() -> Change:
        value = "o_shippriority + 1"
        return Change(
            orders,
            statements(f"UPDATE bench_target SET o_shippriority = {value} WHERE {SCATTERED}"),
            deltalake("update", {"o_shippriority": value}, SCATTERED),
            f"SELECT * REPLACE (if({SCATTERED}, {value}, o_shippriority) AS o_shippriority) FROM orders",
        )

    def delete() -> Change:
        return Change(
            orders,
            statements(f"DELETE FROM bench_target WHERE {SCATTERED}"),
            deltalake("delete", SCATTERED),
            f"FROM orders WHERE NOT ({SCATTERED})",
        )

    def commits() -> Change:
        empty = setup.new_path()
        DeltaTable.create(empty, EVENTS)
        return Change(
            empty,
            statements(*(f"INSERT INTO bench_target VALUES ({i}, 'row {i}')" for i in range(COMMITS))),
            deltalake("commits", COMMITS),
            f"SELECT id, 'row ' || id AS note FROM range({COMMITS}) t(id)",
            commits=COMMITS,
        )

    def optimize() -> Change:
        return Change(
            cached(f"small-files-sf{setup.scale:g}", deltalake("split", orders, SMALL_FILES)),
            statements("OPTIMIZE bench_target"),
            deltalake("optimize"),
            "FROM orders",
            most_files=SMALL_FILES // 10,
        )

    def digest(rows: str | pa.RecordBatchReader) -> object:
        relation = reference.db.sql(rows) if isinstance(rows, str) else reference.db.from_arrow(rows)
        return relation.columns, relation.types, relation.aggregate("count(*), sum(hash(*COLUMNS(*)))").fetchall()

    def trial(change: Change, want: object, apply: Callable[[Path], object]) -> float:
        table = setup.fresh_copy(change.start) if change.start else setup.new_path()
        before = DeltaTable(table).version() if change.start else -1
        seconds, _ = timed(lambda: apply(table))
        after = DeltaTable(table)
        require(after.version() == before + change.commits, f"went from version {before} to {after.version()}")
        require(len(after.file_uris()) <= change.most_files, f"{len(after.file_uris())} files remain")
        require(not any(table.rglob("deletion_vector_*")), "wrote deletion vectors, not copy-on-write")
        got = digest(scan(table))
        require(got == want, f"the table holds {got}, want {want}")
        setup.server.forget("bench_target")
        shutil.rmtree(table)
        return seconds

    def prepare(describe: Callable[[], Change]) -> dict[str, Trial]:
        change = describe()
        run = partial(trial, change, digest(change.want))
        return {OURS: partial(run, partial(change.ours, setup.server)), "delta-rs": partial(run, change.deltalake)}

    for describe in ctas, merge, update, delete, commits, optimize:
        yield Item(describe.__name__, partial(prepare, describe))


WORKLOADS = [Workload("writes", "Loads, changes and commits", items, charted=True)]
