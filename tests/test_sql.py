"""Every SQLite file is opened one way, in the SQL of SQLite 3.34, which Python uses on Debian 11 and RHEL 9."""

import ast
import re
from contextlib import closing
from pathlib import Path

import pytest

import bearsword
from bearsword.experiments.results import store
from bearsword.memory import database
from bearsword.teams import state

NEWER = re.compile(
    r"\b(RETURNING|MATERIALIZED|DROP COLUMN|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|table_list)\b|\) STRICT\b| ->> "
    r"|\b(unixepoch|unhex|octet_length|concat_ws|string_agg|timediff|jsonb\w*)\("
)


def test_no_statement_needs_a_newer_sqlite():
    paths = (package := Path(bearsword.__file__).parent).rglob("*.py")
    trees = (ast.parse(path.read_bytes()) for path in paths if "postgres" not in str(path.relative_to(package)))
    values = [node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert not [value for value in values if isinstance(value, str) and NEWER.search(value)]


def test_only_one_module_opens_or_versions_a_file():
    opening = re.compile(r'sqlite3\.connect\((?!":memory:")|user_version')
    sources = Path(bearsword.__file__).parent.rglob("*.py")
    openers = {path.name for path in sources if opening.search(path.read_text("utf-8"))}
    assert openers == {"databases.py", "mem0.py"}  # The second opens a file of mem0's.


@pytest.mark.parametrize(
    ("module", "expected"), [(database, ["delete", 4096]), (store, ["delete", 16384]), (state, ["wal", 4096])]
)
def test_each_kind_of_file_has_the_journal_and_pages_that_it_was_released_with(tmp_path, module, expected):
    with closing(module.SCHEMA.connect(tmp_path / "new.db")) as db:
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "page_size")] == expected
