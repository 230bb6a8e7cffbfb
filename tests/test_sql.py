"""The source keeps to the SQL of SQLite 3.34, which Python uses on Debian 11 and RHEL 9."""

import ast
import re
from pathlib import Path

import bearsword

NEWER = re.compile(
    r"\b(RETURNING|MATERIALIZED|DROP COLUMN|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|table_list)\b|\) STRICT\b| ->> "
    r"|\b(unixepoch|unhex|octet_length|concat_ws|string_agg|timediff|jsonb\w*)\("
)


def test_no_statement_needs_a_newer_sqlite():
    trees = (ast.parse(path.read_bytes()) for path in Path(bearsword.__file__).parent.rglob("*.py"))
    values = [node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert not [value for value in values if isinstance(value, str) and NEWER.search(value)]
