"""What replies show of recall, in words. It comes first, since a saving that loses memories is none."""

import math
from collections.abc import Iterator

from bearsword.experiments.evaluation.findings import Findings
from bearsword.experiments.evaluation.sequences import Estimate
from bearsword.experiments.evaluation.use import SLACK, Savings
from bearsword.support.phrases import counted

_NO_SAVING = 0.97


def recall_in_words(findings: Findings) -> Iterator[str]:
    savings, sides = findings.savings, findings.notes_used
    share = sides.learner / sides.baseline if sides.baseline > 0 else math.nan
    compared = f"the learner's replies used {share:.0%} as many notes as the baseline's."
    has_fallen = sides.verdict == "worse" and share < SLACK * findings.recall
    if has_fallen:
        yield f"RECALL HAS FALLEN: {compared}"
    if savings:
        yield from _checked(savings, findings.recall)
    elif math.isfinite(share) and not has_fallen:
        yield f"Recall: {compared} It has no check turns, so go by the interval of the notes used."
    elif not findings.replied_turns and (findings.learner.turns or findings.baseline.turns or findings.waiting_turns):
        yield "Recall: not measured, as no reply has been passed on with `replied`."
    if findings.shadow:
        yield from _shadowed(findings.shadow)


def _checked(savings: Savings, target: float) -> Iterator[str]:
    kept, checks = savings.use_kept, counted(savings.measured_turns, "check turn")
    verdict = {"fallen": "RECALL HAS FALLEN", "kept": "Recall is kept", "unclear": "Recall"}[savings.verdict]
    if savings.verdict == "unclear" and kept.value < 0.75 * target:
        verdict = "Recall may have fallen"
    if math.isnan(kept.value):
        yield f"Recall: can't tell, as no reply on {checks} used a note."
    else:
        yield f"{verdict}: it kept {_percent(kept)} of each-turn's use, by {checks}. The target is {target:.0%}."
    if math.isfinite(savings.tokens.value):
        change = f"{abs(savings.tokens_saved):,.0f} {'fewer' if savings.tokens_saved >= 0 else 'more'}"
        turns = counted(savings.turns, "turn")
        yield f"Tokens: it showed {_percent(savings.tokens)} of each-turn's, or {change} in {turns}."
    yield from _why_no_saving(savings)


def _shadowed(savings: Savings) -> Iterator[str]:
    if math.isnan(savings.tokens.value):
        return
    watched = counted(savings.turns, "turn")
    yield f"Watching {watched} of the baseline, the learner would have shown {_percent(savings.tokens)} of its tokens."
    if math.isfinite(savings.use_kept.value):
        yield f"Its picks held {_percent(savings.use_kept)} of the notes that the baseline's replies used."
    if savings.unmeasured > 0:
        yield (
            f"That is a lower bound on recall: {savings.unmeasured:.0%} of its picks' tokens were notes that the "
            "baseline never showed. A share above 0 measures those."
        )
    yield from _why_no_saving(savings)


def _why_no_saving(savings: Savings) -> Iterator[str]:
    if savings.tokens.value > _NO_SAVING and math.isfinite(savings.top_use):
        decoys = f" and {savings.decoy_use:.0%} of the decoys" if math.isfinite(savings.decoy_use) else ""
        yield (
            "It stays with each-turn until replies show which notes matter. "
            f"So far they have used {savings.top_use:.0%} of the top ten{decoys}."
        )


def _percent(share: Estimate) -> str:
    bounds = f"95% interval {share.low:.0%} to {share.high:.0%}" if math.isfinite(share.high) else "no interval yet"
    return f"{share.value:.0%} ({bounds})"
