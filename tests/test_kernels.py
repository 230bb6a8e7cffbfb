import os
import shutil
import subprocess
import sys
from pathlib import Path

import bearsword

CALLER = """
from bearsword.callee import answer
from bearsword.kernels import entry

@entry
def ask():
    return answer()
"""
CALLEE = """
from bearsword.kernels import kernel

@kernel
def answer():
    return {}
"""


def test_a_kernel_is_cached_until_one_that_it_calls_from_another_file_changes(tmp_path):
    package = tmp_path / "bearsword"
    package.mkdir()
    shutil.copy(Path(bearsword.__file__).with_name("kernels.py"), package)
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def ask(answer):
        (package / "callee.py").write_text(CALLEE.format(answer))
        code = "from bearsword.caller import ask; print(ask(), len(ask.stats.cache_hits))"
        environment = os.environ | {"BEARSWORD_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment, text=True)

    assert [ask(1), ask(1), ask(2)] == ["1 0\n", "1 1\n", "2 0\n"]
