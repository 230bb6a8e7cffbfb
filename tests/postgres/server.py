"""A PostgreSQL server of the tests' own, on loopback, with its data in a temporary folder."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from importlib.util import find_spec
from itertools import count
from pathlib import Path

_MEMORY = Path("/dev/shm")
PASSWORD = "swordfish-" + secrets.token_hex(8)


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH. None without them, or without psycopg."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(one).resolve().parent for one in found if one and find_spec("psycopg")), None)


class Server:
    def __init__(self, **settings):
        self._programs, self._schemas = programs(), count()
        # Each schema is dozens of files, which are slow to make and to delete on a disk.
        in_memory = settings.get("fsync") == "off" and _MEMORY.is_dir() and shutil.disk_usage(_MEMORY).free > 2**30
        self.folder = Path(tempfile.mkdtemp(prefix="bearsword-postgres-", dir=_MEMORY if in_memory else None))
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses to run as root.
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
            shutil.chown(self.folder / "password", self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run(
            "initdb", "--no-sync", "-U", "ann", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--locale=C"
        )
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""} | settings
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        self.start()

    def url(self, schema=None, port=None):
        """By default, that of a schema which nothing has used."""
        schema = schema or f"test_{next(self._schemas)}"
        return f"postgresql://ann:{PASSWORD}@127.0.0.1:{port or self.port}/postgres?sslmode=disable&schema={schema}"

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self, mode="immediate"):
        """`immediate` is a crash: what the server had only in memory is lost."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "--pgdata=data"]
        done = subprocess.run(command, cwd=self.folder, user=self._user, capture_output=True, text=True)
        assert not done.returncode, done.stdout + done.stderr


def is_url(location):
    return str(location).startswith("postgresql://")


def query(location, statement):
    if is_url(location):
        return sql(location, statement)
    with closing(sqlite3.connect(location)) as db:
        return db.execute(statement).fetchall()


def sql(url, statement, *arguments):
    """Run one statement in the URL's schema, as an operator would, and return any rows."""
    from bearsword.support.postgres.address import Address
    from bearsword.support.postgres.database import bulk_connection

    with bulk_connection(Address.of(url), writing=True) as db:
        cursor = db.execute(statement, arguments or None)
        return cursor.fetchall() if cursor.description else None
