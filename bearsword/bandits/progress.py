"""Where a learner is in its run: all that it needs, beside what it has learned, to go on as if it were never saved."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from bearsword.bandits.fields import fields_of, fill, saved_name, trimmed
from bearsword.bandits.informed import UNKNOWN_HOST
from bearsword.bandits.kind import MAX_CONTEXT, MAX_COUNT
from bearsword.bandits.learner import MAX_REWARD, Bandit, Learner
from bearsword.bandits.pending import MAX_PENDING, Pending, Select, numbers_of
from bearsword.bandits.wrapping import Block, Wrapped
from bearsword.support.errors import UserError

_LARGEST = float(np.finfo(np.float32).max)
_KEPT_APART = {"stream", "frozen", "waiting", "waits", "hyper", "recalled", "scratch"}

Count = Annotated[int, Field(ge=0, lt=MAX_COUNT)]
Stream = Annotated[int, Field(ge=0, lt=2**64)]
Context = Annotated[list[Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]], Field(max_length=MAX_CONTEXT)]


class Saved(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SavedSelect(Saved):
    arm: Count
    context: Context
    record: dict[str, Any] | Count
    """The fields of its decision record or, in a wrapper, the number of its block."""
    following: Context | None
    ends_episode: bool


class SavedPending(Saved):
    selects: list[SavedSelect] = Field(max_length=MAX_PENDING)
    lossy: bool


class PartProgress(Saved):
    stream: Stream
    context_length: int = Field(ge=-1, le=MAX_CONTEXT)
    state: dict[str, Any]
    """The fields that are not learned, but for zeros and whole numbers that are still a new learner's."""
    pending: SavedPending


class SavedBlock(Saved):
    choice: Count
    context: Context
    rewards: Count
    total: float = Field(ge=-MAX_REWARD, le=MAX_REWARD)


class WrapperProgress(Saved):
    stream: Stream
    turn: Count
    choice: Count
    blocks: dict[int, SavedBlock]
    pending: SavedPending


class Progress(Saved):
    frozen: bool
    parts: list[PartProgress]
    wrapper: WrapperProgress | None


def learners_of(bandit: Bandit) -> list[Learner]:
    parts = bandit.parts if isinstance(bandit, Wrapped) else [bandit]
    if not (learners := [part for part in parts if isinstance(part, Learner)]):
        raise UserError("Only built-in learners can be saved.")
    return learners


def progress_of(bandit: Bandit) -> Progress:
    learners = learners_of(bandit)
    return Progress(
        frozen=bool(learners[0].frozen),
        parts=[_part_progress(learner) for learner in learners],
        wrapper=_wrapper_progress(bandit) if isinstance(bandit, Wrapped) else None,
    )


def resume(bandit: Bandit, progress: Progress) -> None:
    learners = learners_of(bandit)
    _need(len(learners) == len(progress.parts), "parts")
    _need(isinstance(bandit, Wrapped) == (progress.wrapper is not None), "hold and arm_set")
    for learner, part in zip(learners, progress.parts, strict=True):
        _resume_part(learner, part)
    if isinstance(bandit, Wrapped) and progress.wrapper is not None:
        _resume_wrapper(bandit, progress.wrapper)


def _part_progress(learner: Learner) -> PartProgress:
    host = UNKNOWN_HOST if learner.is_informed else None  # As `load` builds it.
    blank = Learner(learner.name, learner.arms, 0, learner.settings, 0, learner.features, host)
    new, apart = dict(fields_of(blank.state)), {*learner.kind.learned, *_KEPT_APART}
    # A prior is saved even if it is still a new learner's, since the code's may change.
    state = {
        saved_name(learner.kind, name): trimmed(field[0])
        for name, field in fields_of(learner.state)
        if name.partition(".")[0] not in apart
        and (field.tobytes() != new[name].tobytes() or (field.dtype.kind == "f" and (abs(field) > 0).any()))
    }

    def fields_in(record: bytes) -> dict[str, Any]:
        fields = fields_of(np.frombuffer(record, learner.state.dtype["decision"]), "decision.")
        return {saved_name(learner.kind, name): trimmed(field[0]) for name, field in fields}

    stream, pending = int(learner.stream[0]), _saved_pending(learner.pending(), fields_in)
    return PartProgress(stream=stream, context_length=learner.context_length, state=state, pending=pending)


def _resume_part(learner: Learner, saved: PartProgress) -> None:
    _need(not _KEPT_APART & {name.partition(".")[0] for name in saved.state}, "fields")
    learner.pending().lossy, decision = saved.pending.lossy, learner.state["decision"].view(np.uint8)
    for select in _selects(saved.pending, learner.arms):
        _need(isinstance(select.record, dict) and all(name.startswith("decision.") for name in select.record), "kind")
        fill(learner, select.record)
        select.record, decision[:] = decision.tobytes(), 0
        learner.wait_for(select)
    fill(learner, saved.state)
    learner.state["stream"], learner.context_length = np.uint64(saved.stream), saved.context_length


def _wrapper_progress(wrapped: Wrapped) -> WrapperProgress:
    blocks = {
        number: SavedBlock(choice=one.choice, context=_listed(one.context), rewards=one.rewards, total=one.total)
        for number, one in wrapped.blocks.items()
    }
    stream, pending = int(wrapped.stream[0]), _saved_pending(wrapped.pending, int)
    return WrapperProgress(stream=stream, turn=wrapped.turn, choice=wrapped.choice, blocks=blocks, pending=pending)


def _resume_wrapper(wrapped: Wrapped, saved: WrapperProgress) -> None:
    choices = [saved.choice, *(block.choice for block in saved.blocks.values())]
    _need(max(choices) < math.prod(part.arms for part in wrapped.parts), "arms")
    wrapped.stream[0], wrapped.turn, wrapped.choice = saved.stream, saved.turn, saved.choice
    wrapped.pending.extend(_selects(saved.pending, wrapped.arms))
    wrapped.pending.lossy = saved.pending.lossy
    _need(all(isinstance(select.record, int) for select in wrapped.pending), "blocks")
    unsettled = Counter(select.record for select in wrapped.pending)
    if unplayed := -saved.turn % wrapped.hold:
        unsettled[saved.turn // wrapped.hold] += unplayed
    begun = all(0 <= number * wrapped.hold < saved.turn for number in saved.blocks)
    _need(begun and set(unsettled) == set(saved.blocks), "blocks")
    for number, block in saved.blocks.items():
        wrapped.blocks[number] = Block(
            block.choice, _packed(block.context), unsettled[number], block.rewards, block.total
        )


def _saved_pending(pending: Pending, saved_record: Callable[[Any], Any]) -> SavedPending:
    selects = [
        SavedSelect(
            arm=select.arm,
            context=_listed(select.context),
            record=saved_record(select.record),
            following=None if select.following is None else _listed(select.following),
            ends_episode=select.ends_episode,
        )
        for select in pending
    ]
    return SavedPending(selects=selects, lossy=pending.lossy)


def _selects(saved: SavedPending, arms: int) -> list[Select]:
    _need(all(select.arm < arms for select in saved.selects), "arms")
    return [
        Select(
            select.arm,
            _packed(select.context),
            select.record,
            None if select.following is None else _packed(select.following),
            select.ends_episode,
        )
        for select in saved.selects
    ]


def _listed(context: bytes) -> list[float]:
    """A learner that ignores its context may have been given one that is not finite."""
    return list(map(float, np.nan_to_num(numbers_of(context))))


def _packed(context: list[float]) -> bytes:
    return np.array(context, np.float32).tobytes()


def _need(holds: bool, what: str) -> None:
    if not holds:
        raise UserError(f"The saved learner is damaged: its progress does not fit its {what}.")
