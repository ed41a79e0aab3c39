"""The child process that rust_peers.py talks to: pickled calls in, pickled results out."""

import pickle
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset


def rows(table: pa.Table) -> list[tuple[object, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns)))


class DeltaRs:
    def __init__(self) -> None:
        import deltalake

        # The types that a checker finds are those of a later release.
        self.open: Any = deltalake.DeltaTable
        self.write: Any = deltalake.write_deltalake
        self.snappy = {"writer_properties": deltalake.WriterProperties(compression="SNAPPY")}

    def append(self, table: object, data: object) -> None:
        self.write(table, data, mode="append", engine="rust", **self.snappy)

    def ctas(self, source: Path, table: Path) -> None:
        self.append(table, pyarrow.dataset.dataset(source).scanner().to_reader())

    def merge(self, source: Path, on: str, table: Path) -> None:
        changes = self.open(source).to_pyarrow_table()
        merger = self.open(table).merge(changes, on, source_alias="s", target_alias="t", **self.snappy)
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    def update(self, values: dict[str, str], where: str, table: Path) -> None:
        self.open(table).update(values, predicate=where, **self.snappy)

    def delete(self, where: str, table: Path) -> None:
        self.open(table).delete(where, **self.snappy)

    def commits(self, count: int, table: Path) -> None:
        opened = self.open(table)
        for i in range(count):
            self.append(opened, pa.table({"id": [i], "note": [f"row {i}"]}))

    def split(self, source: Path, files: int, table: Path) -> None:
        data = self.open(source).to_pyarrow_table().combine_chunks()
        size = -(-len(data) // files)
        for start in range(0, len(data), size):
            self.append(table, data.slice(start, size))

    def optimize(self, table: Path) -> None:
        self.open(table).optimize.compact(**self.snappy)

    def count(self, table: Path) -> int:
        return int(pc.sum(self.open(table).get_add_actions()["num_records"]).as_py())

    def register(self, table: Path) -> None:
        self.dataset = self.open(table).to_pyarrow_dataset()

    def lookup(self, id: int) -> list[tuple[object, ...]]:
        return rows(self.dataset.to_table(filter=pc.field("id") == id))


class DataFusion:
    def __init__(self) -> None:
        import datafusion

        # This release cannot parse the page indexes that newer writers produce.
        config = datafusion.SessionConfig({"datafusion.execution.parquet.enable_page_index": "false"})
        self.context = datafusion.SessionContext(config)

    def register(self, name: str, table: Path) -> None:
        self.context.deregister_table(name)
        self.context.register_parquet(name, f"{table}/")

    def query(self, sql: str) -> list[tuple[object, ...]]:
        return [row for batch in self.context.sql(sql).collect() for row in rows(batch)]


if __name__ == "__main__":
    peer = {"deltalake": DeltaRs, "datafusion": DataFusion}[sys.argv[1]]()
    while True:
        try:
            method, args = pickle.load(sys.stdin.buffer)
        except EOFError:
            break
        reply: tuple[str | None, object]
        try:
            reply = None, getattr(peer, method)(*args)
        except BaseException as error:  # noqa: BLE001 - a Rust panic is no Exception
            reply = repr(error), None
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()
