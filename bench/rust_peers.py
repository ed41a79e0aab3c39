"""Runs the Rust peers in environments of their own.

conda-forge's deltalake 1.x is a debug build, many times slower than the one users
run: good for checking tables, useless for timing. The optimised builds that conda-forge has
are older and need other Pythons, so each is driven in a child process.
"""

import os
import pickle
import subprocess
from functools import cache
from typing import Any

from generate import CACHE, HERE

VERSIONS = {"deltalake": "0.18.2", "datafusion": "44.0.0"}
PACKAGES = {"deltalake": ["pyarrow", "pandas"], "datafusion": ["pyarrow"]}


@cache
def worker(peer: str) -> subprocess.Popen[bytes]:
    """Installs and starts a peer on first use. It ends when this process does."""
    prefix = CACHE / "envs" / f"{peer}-{VERSIONS[peer]}"
    if not (prefix / ".complete").exists():
        packages = [f"{peer}={VERSIONS[peer]}", *PACKAGES[peer]]
        install = ["micromamba", "create", "-y", "-q", "-p", str(prefix), "-c", "conda-forge", *packages]
        subprocess.run(install, stdout=subprocess.DEVNULL, check=True)
        (prefix / ".complete").touch()
    command = [str(prefix / "bin/python"), str(HERE / "rust_peer_process.py"), peer]
    env = {"RUST_LOG": "off", **os.environ}  # deltalake 0.18 logs a harmless ERROR on every update
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)


def call(peer: str, method: str, *args: object) -> Any:
    """Calls a method of the peer's class in rust_peer_process.py."""
    child = worker(peer)
    assert child.stdin and child.stdout
    pickle.dump((method, args), child.stdin)
    child.stdin.flush()
    error, result = pickle.load(child.stdout)
    if error:
        raise RuntimeError(error)
    return result
