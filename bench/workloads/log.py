"""Reading the transaction log and skipping files by their statistics, against delta-rs."""

import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from answers import Row, require
from generate import cached
from harness import Item, Setup, Trial, Workload, timed
from rust_peers import VERSIONS, call
from server import OURS, Server

SCHEMA = pa.schema({"id": pa.int64(), "amount": pa.float64(), "note": pa.string()})
ROWS = 1_000  # in each file
CHECKPOINTED_FILES, LATER_COMMITS, REAL_FILES = 100_000, 10, 1_000


def row(id: int) -> dict[str, object]:
    return {"id": id, "amount": id / 4, "note": f"note {id:09}"}


def file_name(file: int) -> str:
    return f"part-{file:06}-{UUID(bytes=random.Random(file).randbytes(16))}.snappy.parquet"


def add(file: int, size: int = 16_384) -> dict[str, object]:
    stats = {
        "numRecords": ROWS,
        "minValues": row(file * ROWS),
        "maxValues": row((file + 1) * ROWS - 1),
        "nullCount": dict.fromkeys(SCHEMA.names, 0),
    }
    action = {"path": file_name(file), "partitionValues": {}, "size": size, "stats": json.dumps(stats)}
    return {"add": action | {"modificationTime": 1_700_000_000_000, "dataChange": True}}


def commit(table: Path, version: int, actions: Iterable[dict[str, object]]) -> None:
    (table / f"_delta_log/{version:020}.json").write_text("".join(json.dumps(each) + "\n" for each in actions))


def build_large_log(table: Path) -> None:
    """A log alone: no data file exists, so count(*) has to come from the statistics."""
    DeltaTable.create(table, SCHEMA)
    commit(table, 1, map(add, range(CHECKPOINTED_FILES)))
    DeltaTable(table).create_checkpoint()
    for i in range(LATER_COMMITS):
        remove = {"path": file_name(i), "deletionTimestamp": 1_700_000_000_000, "dataChange": True}
        first = CHECKPOINTED_FILES + 2 * i
        commit(table, 2 + i, [{"remove": remove}, add(first), add(first + 1)])


def build_many_files(table: Path) -> None:
    DeltaTable.create(table, SCHEMA)
    for file in range(REAL_FILES):
        rows = [row(id) for id in range(file * ROWS, (file + 1) * ROWS)]
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA), table / file_name(file))
    commit(table, 1, (add(file, (table / file_name(file)).stat().st_size) for file in range(REAL_FILES)))
    DeltaTable(table).create_checkpoint()


@dataclass(frozen=True)
class Ours:
    server: Server

    def count(self, table: Path) -> object:
        self.server.register("bench_log", table)
        return self.server.query("SELECT count(*) FROM bench_log")[0][0]

    def register(self, table: Path) -> None:
        self.server.register("bench_lookup", table)

    def lookup(self, id: int) -> list[Row]:
        return self.server.query(f"SELECT id, amount, note FROM bench_lookup WHERE id = {id}")


class DeltaRs:
    count = staticmethod(partial(call, "deltalake", "count"))
    register = staticmethod(partial(call, "deltalake", "register"))
    lookup = staticmethod(partial(call, "deltalake", "lookup"))


def items(setup: Setup) -> Iterator[Item]:
    readers: dict[str, Ours | DeltaRs] = {OURS: Ours(setup.server), "delta-rs": DeltaRs()}
    setup.versions["delta-rs"] = VERSIONS["deltalake"]

    def count(reader: Ours | DeltaRs) -> float:
        table = setup.fresh_copy(cached("large-log", build_large_log))
        seconds, got = timed(lambda: reader.count(table))
        want = (CHECKPOINTED_FILES + LATER_COMMITS) * ROWS
        require(got == want, f"counted {got}, want {want}")
        return seconds

    def lookup(reader: Ours | DeltaRs, ids: random.Random, cold: bool) -> float:
        opening = 0.0
        if cold:
            table = setup.fresh_copy(cached("many-files", build_many_files))
            opening, _ = timed(lambda: reader.register(table))
        id = ids.randrange(REAL_FILES * ROWS)
        seconds, got = timed(lambda: reader.lookup(id))
        require(got == [tuple(row(id).values())], f"found {got} for id {id}")
        return opening + seconds

    def prepare_lookup(cold: bool) -> dict[str, Trial]:
        for reader in readers.values():
            reader.register(cached("many-files", build_many_files))
        return {name: partial(lookup, reader, random.Random(0), cold) for name, reader in readers.items()}

    yield Item("open-count", lambda: {name: partial(count, reader) for name, reader in readers.items()})
    yield Item("open-lookup", partial(prepare_lookup, cold=True))
    yield Item("lookup", partial(prepare_lookup, cold=False))


WORKLOADS = [Workload("log", "Opening large logs, and lookups", items, charted=True)]
