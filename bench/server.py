"""Builds deltasqld, starts it, and talks to it."""

import os
import re
import subprocess
from pathlib import Path

import psycopg

from answers import Row
from generate import HERE

OURS = "deltasql"


def build(directory: Path) -> Path:
    binary = directory / "deltasqld"
    command = ["go", "build", "-o", str(binary), "./cmd/deltasqld"]
    subprocess.run(command, cwd=HERE.parent, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    return binary


class Client:
    """One connection."""

    def __init__(self, dsn: str) -> None:
        self.connection = psycopg.connect(dsn, autocommit=True, prepare_threshold=None)

    def query(self, sql: str) -> list[Row]:
        cursor = self.connection.execute(sql.encode())
        return cursor.fetchall() if cursor.description else []

    def close(self) -> None:
        self.connection.close()


class Server(Client):
    """A deltasqld of our own on a free loopback port, and a connection to it."""

    def __init__(self, binary: Path, data: Path, flags: list[str]) -> None:
        command = [str(binary), "--data-dir", str(data), "--listen", "127.0.0.1:0", *flags]
        # The user's own settings could lead to a real catalog, and the console would take the default port.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("DELTASQL_")}
        environment["DELTASQL_HTTP"] = "off"
        self.log = data.with_suffix(".log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment)
        assert self.process.stdout
        try:
            address = re.search(r"127\.0\.0\.1:(\d+)", self.process.stdout.readline())
            if not address:
                raise RuntimeError(f"deltasqld did not start: {self.log.read_text()}")
            self.dsn = f"host=127.0.0.1 port={address[1]} user=admin dbname=deltasql sslmode=disable gssencmode=disable"
            super().__init__(self.dsn)
        except BaseException:
            self.process.kill()
            raise
        self.tables: set[str] = set()
        self.peak_mib = 0.0

    def register(self, name: str, table: Path, as_select: str = "") -> None:
        self.forget(name)
        tail = f" AS {as_select}" if as_select else ""
        self.query(f"CREATE TABLE {name} USING delta LOCATION '{table}'{tail}")
        self.tables.add(name)

    def forget(self, name: str) -> None:
        if name in self.tables:
            self.query(f"DROP TABLE {name}")
            self.tables.remove(name)

    def memory_mib(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        found = re.search(rf"{field}:\s+(\d+) kB", status)
        return int(found[1]) / 1024 if found else 0.0

    def close(self) -> None:
        """Stops the server and notes its peak resident memory. A second call does nothing."""
        super().close()
        if self.process.poll() is None:
            self.peak_mib = self.memory_mib("VmHWM")
            self.process.terminate()
            self.process.communicate()
