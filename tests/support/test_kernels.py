import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import bearsword
from bearsword.support import kernel_cache, sources
from bearsword.support.kernels import entry, read_only, type_of, typed

CALLER = """
import importlib
from pathlib import Path

import bearsword.callee
from bearsword.support.kernels import entry

def ask():
    def asked(pair):
        return bearsword.callee.answer(pair)
    asked = entry(asked)
    return asked(bearsword.callee.Pair(1, 2)), len(asked.stats.cache_hits)

def edit(old, new):
    path = Path(bearsword.callee.__file__)
    path.write_text(path.read_text().replace(old, new))
    importlib.reload(bearsword.callee)
"""
CALLEE = """
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from bearsword.support.kernels import kernel

TABLE = np.zeros(2000, np.int64)
TABLE[1000] = 10

class Level(IntEnum):
    HIGH = 100

class Pair(NamedTuple):
    first: int; second: int

@kernel
def answer(pair):
    return pair.first + TABLE[1000] + Level.HIGH.value + _later()

@kernel
def _later():
    return 1000
"""


@pytest.fixture
def python(tmp_path):
    package = tmp_path / "bearsword"
    shutil.copytree(Path(bearsword.__file__).with_name("support"), package / "support")
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE)
    environment = os.environ | {"BEARSWORD_CACHE": str(tmp_path / "cache")}

    def run(code):
        command = [sys.executable, "-B", "-c", f"from bearsword.caller import *\n{code}"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).splitlines()

    return run


@pytest.mark.slow
def test_a_kernel_is_cached_until_anything_that_it_reaches_changes(python, tmp_path):
    edits = [
        ("import numpy", "# A comment.\nimport numpy"),
        ("return 1000", "return 2000"),
        ("= 10\n", "= 20\n"),
        ("HIGH = 100", "HIGH = 200"),
        ("first: int; second: int", "second: int; first: int"),
    ]
    assert python("print(*ask())") == ["1111 0"]
    asked = python(f"for change in {edits}:\n edit(*change); print(*ask())")
    assert asked == ["1111 1", "2111 0", "2121 0", "2221 0", "2222 0"]
    kept = sorted((tmp_path / "cache/kernels").iterdir(), key=lambda path: path.stat().st_mtime)
    assert len(kept) == kernel_cache.KEPT_VERSIONS
    kept[-1].write_bytes(kept[-1].read_bytes()[:-9])
    assert python("print(*ask()); print(*ask())") == ["2222 0", "2222 1"]


def test_a_kernel_is_not_loaded_for_a_class_that_has_been_renamed(python):
    renamed = CALLEE.replace("class Pair", "class Couple") + "Pair = Couple"
    assert python(f"print(*ask()); edit({CALLEE!r}, {renamed!r}); print(*ask())") == ["1111 0", "1111 0"]


def test_a_typed_entry_converts_or_refuses_other_arguments():
    def scaled(values, factor):
        return values[1] * factor

    values = np.array([1.0, 2.0])
    compiled = typed(entry(scaled), type_of(read_only(values), 0.0))
    assert compiled(values, 3) == compiled(read_only(values), 3.0) == 6.0
    for wrong in (values.astype(np.float32), values[::-1], values[None], [1.0, 2.0]):
        with pytest.raises(TypeError):
            compiled(wrong, 3.0)


def test_only_our_own_long_unused_files_are_pruned(tmp_path):
    old = ["0123456789abcdef/x.nbi", "a.b-0123456789abcdef.kernel", "used-0123456789abcdef.kernel", "thesis.tex"]
    for path in (tmp_path / name for name in old):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    for path in tmp_path.iterdir():
        os.utime(path, (time.time() - (kernel_cache.KEPT_DAYS + 1) * 86_400,) * 2)
    kernel_cache.read_cached(tmp_path / old[2])
    kernel_cache.write_cached(tmp_path / "new", b"")
    assert {path.name for path in tmp_path.iterdir()} == {"new", *old[2:]}


RULES = '''
"""The rules."""
from bearsword.table import LIMIT

GREETING = "Hello there"

def pay(gain):
    """What a turn pays."""
    if gain > LIMIT:
        advice = "Lower it."
        raise ValueError(f"{gain} is too high. {advice}")
    return gain * 2
'''


@pytest.mark.parametrize(
    ("file", "old", "new", "changes"),
    [
        ("rules", "is too high.", "is over {LIMIT}!", False),
        ("rules", "Lower it.", "Please lower it.", True),
        ("rules", '"""What a turn pays."""', "# Twice the gain.", False),
        ("rules", "The rules.", "The rules of pay.", False),
        ("rules", "gain * 2", "gain * 3", True),
        ("rules", "gain > LIMIT", "gain >= LIMIT", True),
        ("rules", "    return", "        return", True),
        ("rules", "Hello there", "Hi there", True),
        ("table", "9", "8", True),
        ("unused", "9", "8", False),
    ],
)
def test_the_version_of_code_follows_what_it_does_and_not_what_it_says(file, old, new, changes, tmp_path, monkeypatch):
    (tmp_path / "bearsword").mkdir()
    for name, text in {"rules": RULES, "table": "LIMIT = 9", "unused": "LIMIT = 9"}.items():
        (tmp_path / f"bearsword/{name}.py").write_text(text)
    monkeypatch.setattr(sources, "_ROOT", tmp_path)
    before, path = sources.code_version.__wrapped__("bearsword.rules"), tmp_path / f"bearsword/{file}.py"
    path.write_text(path.read_text().replace(old, new))
    assert (sources.code_version.__wrapped__("bearsword.rules") != before) == changes


def test_a_cache_that_cannot_be_written_is_still_read(python):
    read_only_disk = """
import os, tempfile
def refuse(*_, **__):
    raise PermissionError
os.utime = tempfile.TemporaryFile = refuse
"""
    assert python("print(ask()[1])") == ["0"] and python(f"{read_only_disk}print(ask()[1])") == ["1"]
