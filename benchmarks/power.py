"""How often configs/real-model.yaml finds the effect that forcing has on the mock. It takes some minutes.

Run it with: python -m benchmarks.power
"""

from collections import defaultdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import yaml

from bearsword import run_sweep

REPEATS = 20
FIRST_SEED = 200_000  # The config was sized on lower seeds.
BASELINE = "llm(force=none)"

if __name__ == "__main__":
    config = yaml.safe_load((Path(__file__).parents[1] / "configs" / "real-model.yaml").read_text())
    config |= {"agent": config["agent"] | {"model": "mock"}, "tapes": False, "turns_csv": False}
    del config["limits"]
    gains, found = defaultdict(list), defaultdict(int)
    for first in range(FIRST_SEED, FIRST_SEED + REPEATS * config["seeds"], config["seeds"]):
        with TemporaryDirectory() as folder:
            pairs = run_sweep(config, folder, seeds=range(first, first + config["seeds"])).pairs
        for pair in pairs:
            if pair["other_agent"] == BASELINE:
                gains[pair["agent"]].append(pair["difference"])
                found[pair["agent"]] += pair["clear"] and pair["difference"] > 0
            elif pair["agent"] == BASELINE:
                gains[pair["other_agent"]].append(-pair["difference"])
    for agent, differences in gains.items():
        print(f"{agent}: gains {mean(differences):.3f} a turn, and is clearly better in {found[agent]} of {REPEATS}")
