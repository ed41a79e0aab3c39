"""How long a commit takes to reach a table with TRIGGER ON UPDATE, from its acknowledgement until a query sees the row."""

import itertools
import statistics
import time
from collections.abc import Iterator
from functools import partial

from answers import require
from harness import Item, Setup, Trial, Workload, timed
from server import OURS

COMMITS = 11
FIRST_ROWS = 100_000
CHANGES = "FLOW AUTO CDC FROM STREAM({source}) KEYS (k) SEQUENCE BY id"
DATASETS = {
    "append": ("STREAMING TABLE", "AS SELECT * FROM STREAM({source})"),
    "view": ("MATERIALIZED VIEW", "AS SELECT k % 100 AS bucket, max(id) AS id FROM {source} GROUP BY ALL"),
    "scd1": ("STREAMING TABLE", CHANGES),
    "scd2": ("STREAMING TABLE", CHANGES + " STORED AS SCD TYPE 2"),
}


def items(setup: Setup) -> Iterator[Item]:
    server, ids = setup.server, itertools.count(FIRST_ROWS)

    def wait_for(target: str, row: int) -> None:
        end = time.monotonic() + 30
        while not server.query(f"SELECT 1 FROM {target} WHERE id = {row}"):
            require(time.monotonic() < end, "the row never arrived")
            time.sleep(0.002)

    def delay(source: str, target: str) -> float:
        row = next(ids)
        time.sleep(0.02)  # lets the last refresh finish its event log
        server.query(f"INSERT INTO {source} VALUES ({row}, {row * 7919 % FIRST_ROWS})")
        return timed(partial(wait_for, target, row))[0]

    def prepare(name: str, kind: str, body: str) -> dict[str, Trial]:
        source, target = f"{name}_source", f"{name}_target"
        server.query(f"CREATE TABLE {source} AS SELECT id, id AS k FROM range({FIRST_ROWS})")
        server.query(f"CREATE {kind} {target} TRIGGER ON UPDATE {body.format(source=source)}")
        return {OURS: lambda: statistics.median(delay(source, target) for _ in range(COMMITS))}

    for name, (kind, body) in DATASETS.items():
        yield Item(name, partial(prepare, name, kind, body))


WORKLOADS = [Workload("triggers", "From a commit to a table with TRIGGER ON UPDATE", items)]
