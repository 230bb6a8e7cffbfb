"""The process that `solver` starts: it reads a request from standard input, and prints a plan or an error."""

import sys
import time
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from bearsword.planning import downward, pddl
from bearsword.tools import ToolError


def answer(domain: str, problem: str, seconds: float, folder: str) -> dict[str, Any]:
    deadline = time.monotonic() + seconds
    domain, problem = pddl.unwrapped(domain), pddl.unwrapped(problem)
    try:
        task = pddl.read(domain, problem)
        plan = downward.search(domain, problem, Path(folder), deadline)
        pddl.validate(task, plan.actions)
    except ToolError as error:
        return {"error": str(error)}
    return plan._asdict()


if __name__ == "__main__":
    pddl.prepare()
    print("ready", flush=True)
    sys.stdout.buffer.write(to_json(answer(*from_json(sys.stdin.buffer.read()))))
