"""How well use finds the evidence in a real model's replies, from the results of configs/replies.yaml.

python -m benchmarks.replies results/replies
"""

import re
import sys
from pathlib import Path
from random import Random

import pandas as pd
from scipy.stats import binomtest

from bearsword.agents.llm.tape_format import read_events
from bearsword.scheduling.use import uses

UNSHOWN = 10  # For each turn.


def share(flags):
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags) / len(flags):.0%} of {len(flags):,} ({low:.0%} to {high:.0%})"


def main(folder):
    (tape,) = Path(folder).glob("tapes/**/*.jsonl")
    events, chance, seen, unshown = list(read_events(tape)), Random(0), set(), []
    judged = [pair for event in events if event["type"] == "turn" for pair in event["used"]]
    for call in (event for event in events if event["type"] == "call"):
        prompt = call["messages"][-1]["content"]
        notes = {
            line for part in re.findall(r"<notes>\n(.*?)\n</notes>", prompt, re.DOTALL) for line in part.splitlines()
        }
        others = chance.sample(sorted(seen - notes), min(UNSHOWN, len(seen - notes)))
        reply, said = call["answer"]["message"]["content"], [prompt.rpartition("</notes>")[2]]
        unshown += [use.flag for use in uses(reply, others, said) if use.flag is not None]
        seen |= notes
    print("Evidence that was shown:", share([used for is_evidence, used in judged if is_evidence]))
    print("Other notes that were shown:", share([used for is_evidence, used in judged if not is_evidence]))
    print("The user's notes that were not shown:", share(unshown))
    print(
        pd.read_csv(Path(folder) / "runs.csv")[
            ["turns", "questions", "evidence", "memory_tokens", "learned"]
        ].T.to_string()
    )


if __name__ == "__main__":
    pd.set_option("display.max_colwidth", None)
    main(*sys.argv[1:])
