"""Findings as people read them: the verdict first, then the figures, then what was left out."""

import math
from collections.abc import Iterator, Sequence

from bearsword.experiments.evaluation.findings import Findings, Side
from bearsword.experiments.evaluation.groups import Comparison
from bearsword.experiments.evaluation.off_policy import RuleEstimate
from bearsword.experiments.evaluation.sequences import FEWEST, FEWEST_PAID, MOST_NEEDED, Estimate
from bearsword.experiments.evaluation.use_wording import recall_in_words
from bearsword.support.phrases import counted


def in_words(findings: Findings, learner: str, baseline: str | None) -> str:
    against = f"Baseline: {baseline}. Share: {findings.share:g}." if baseline else "There is no baseline."
    parts = [
        [f"Learner: {learner}. {against}"],
        recall_in_words(findings),
        _verdicts(findings, has_baseline=baseline is not None),
        _figures(findings),
        _counts(findings),
        _read_rules(findings),
    ]
    return "\n\n".join(filter(None, map("\n".join, parts)))


def _verdicts(findings: Findings, *, has_baseline: bool) -> Iterator[str]:
    if findings.savings and not has_baseline:
        yield "To compare rewards too, start a new file with a baseline, such as baseline='each-turn'."
    elif not has_baseline:
        yield "There is nothing to compare with. Start a new file with a baseline, such as baseline='each-turn'."
    elif math.isinf(findings.cost.difference.low):
        if findings.cost.more_needed is None:
            yield f"Can't tell: at a share of {findings.share:g} one side gets every conversation. Try share=0.5."
        else:
            needs = counted(FEWEST, findings.split_by) + ", recent turns aside" * bool(findings.waiting_turns)
            yield f"Can't tell yet: each side needs {needs}. {_at_least(findings.cost.more_needed)}"
    else:
        if findings.paid_conversations < FEWEST_PAID:
            yield (
                f"Reward: can't tell yet. It takes {FEWEST_PAID} conversations with a reward other than the default, "
                f"and the log has {findings.paid_conversations}."
            )
        else:
            yield f"Net reward: {_verdict(findings, findings.net, 'beats', 'loses to')}"
            yield f"Reward: {_verdict(findings, findings.reward, 'earns more than', 'earns less than')}"
        yield f"Cost: {_verdict(findings, findings.cost, 'costs less than', 'costs more than')}"
        if findings.per == "turn" and findings.length.difference.sign:
            yield "The two sides' conversations differ in length, so look at --per conversation too."


def _at_least(more: int) -> str:
    return f"That takes about {_rounded_up(more):,} more, and a verdict may take many more."


def _verdict(findings: Findings, comparison: Comparison, better: str, worse: str) -> str:
    if comparison.verdict != "unclear":
        return f"the learner {better if comparison.verdict == 'better' else worse} the baseline."
    if comparison.difference.low == comparison.difference.high:
        return "none on either side."
    if findings.share in (0, 1):
        return f"can't tell, and at a share of {findings.share:g} more {findings.split_by}s will not help."
    if comparison.more_needed is None:
        more = counted(MOST_NEEDED, f"more {findings.split_by}")
        return f"can't tell yet. The gap seen is so small that {more} would not show it."
    more = counted(_rounded_up(comparison.more_needed), f"more {findings.split_by}")
    return f"can't tell yet. If the gap seen is real, about {more} would show it."


def _rounded_up(count: int) -> int:
    """
    >>> _rounded_up(7), _rounded_up(1234)
    (7, 1300)
    """
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return math.ceil(count / step) * step


def _figures(findings: Findings) -> list[str]:
    if not findings.learner.turns + findings.baseline.turns:
        return []
    rows = [[f"For each {findings.per}", "Learner", "Baseline", "Difference", "95% interval"]]
    is_paid = findings.learner.rewarded_turns or findings.baseline.rewarded_turns
    is_paid = is_paid or abs(findings.reward.learner) > 0 or abs(findings.reward.baseline) > 0
    costs = {"Reward": findings.reward, "Cost": findings.cost, "Net reward": findings.net}
    for name, comparison in {
        **(costs if is_paid else {"Cost": findings.cost}),
        "Reads": findings.reads,
        "Unbatched writes": findings.writes,
        **({"Notes used": findings.notes_used, "Tokens of notes": findings.tokens} if findings.replied_turns else {}),
        "Turns a conversation": findings.length,
    }.items():
        places = _places(comparison.difference, comparison.learner, comparison.baseline)
        sides = [_number(value, places) for value in (comparison.learner, comparison.baseline)]
        rows.append([name, *sides, *_change(comparison.difference, places)])
    return _aligned(rows)


def _counts(findings: Findings) -> Iterator[str]:
    for name, side in ("Learner", findings.learner), ("Baseline", findings.baseline):
        if side.turns:
            yield f"{name}: {_side(side)}"
    if findings.waiting_turns:
        yield (
            f"Not counted yet: the last {counted(findings.waiting_turns, 'turn')}, as rewards may still come. "
            "If none will, add --final."
        )
    elif not findings.learner.turns + findings.baseline.turns:
        yield "There is no decision to count."
    if findings.pruned_conversations:
        yield f"Left out: {counted(findings.pruned_conversations, 'conversation')} whose first turns were pruned."
    if 0 < findings.unmatched_conversations < findings.learner.conversations + findings.baseline.conversations:
        yield f"Not compared: {counted(findings.unmatched_conversations, 'conversation')} begun at a share of 0 or 1."


def _side(side: Side) -> str:
    were = "was" if side.rewarded_turns == 1 else "were"
    rewarded = f", of which {side.rewarded_turns:,} {were} given a reward" if side.rewarded_turns else ""
    return f"{counted(side.conversations, 'conversation')} and {counted(side.turns, 'turn')}{rewarded}."


def _read_rules(findings: Findings) -> Iterator[str]:
    if findings.no_read_rules:
        yield f"No estimate of other read rules: {findings.no_read_rules}."
        return
    if rows := [_rule_row(name, rule) for name, rule in findings.read_rules.items() if not rule.declined]:
        yield f"What other read rules would change, for each of the {findings.drawn_turns:,} turns with random reads:"
        yield from _aligned([["Rule", "Reward", "Cost", "Net reward", "95% interval", "Verdict"], *rows])
    for name, rule in findings.read_rules.items():
        if rule.declined:
            yield f'No estimate of the read rule "{name}": {rule.declined}.'


def _rule_row(name: str, rule: RuleEstimate) -> list[str]:
    assert rule.net_change and rule.reward_change and rule.cost_change is not None and rule.verdict
    places = _places(rule.net_change)
    parts = [_number(value, places, "+") for value in (rule.reward_change.value, rule.cost_change)]
    return [str(name), *parts, *_change(rule.net_change, places), rule.verdict.replace("unclear", "can't tell")]


def _places(change: Estimate, *levels: float) -> int:
    """Enough for two digits of the interval's half width, or else three of the figures."""
    sizes = [change.high - change.value, *(abs(level) / 10 for level in levels)]
    size = next((size for size in sizes if 1e-12 < size < math.inf), 1.0)
    return max(1 - math.floor(math.log10(size)), 0)


def _change(change: Estimate, places: int) -> list[str]:
    value, low, high = (_number(number, places, "+") for number in change)
    return [value, low and f"{low} to {high}"]


def _number(value: float, places: int, sign: str = "") -> str:
    return f"{value:{sign}z,.{places}f}" if math.isfinite(value) else ""


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns that have only a heading are dropped."""
    first, *rest = (column for column in zip(*rows, strict=True) if any(column[1:]))
    padded = [[cell.ljust(max(map(len, first))) for cell in first]]
    padded += [[cell.rjust(max(map(len, column))) for cell in column] for column in rest]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
