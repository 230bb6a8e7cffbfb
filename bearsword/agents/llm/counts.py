"""What an agent has done and spent. Each field is a column of the CSV files."""

from dataclasses import dataclass

from bearsword.agents.llm.messages import Reply
from bearsword.tools import Charge


@dataclass(slots=True)
class Counts:
    forced_reads: int = 0
    completed_reads: int = 0
    voluntary_reads: int = 0
    forced_writes: int = 0
    completed_writes: int = 0
    voluntary_writes: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    unknown_tools: int = 0
    bad_arguments: int = 0
    tool_errors: int = 0
    extra_calls: int = 0
    prose_replies: int = 0
    empty_replies: int = 0
    json_fallbacks: int = 0
    failed_steps: int = 0
    overflows: int = 0
    summaries: int = 0
    quizzes: int = 0
    quizzes_right: int = 0
    cut_off_replies: int = 0

    @property
    def reads(self) -> int:
        return self.completed_reads + self.voluntary_reads

    @property
    def writes(self) -> int:
        return self.completed_writes + self.voluntary_writes

    @property
    def operations(self) -> int:
        """Every memory operation that a reward should charge for."""
        return self.reads + self.writes

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add_call(self, reply: Reply) -> None:
        self.calls += 1
        self.cut_off_replies += reply.cut_off
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost

    def add_forced(self, charge: Charge, *, completed: bool) -> None:
        if charge is Charge.READ:
            self.forced_reads += 1
            self.completed_reads += completed
        else:
            self.forced_writes += 1
            self.completed_writes += completed

    def add_voluntary(self, charge: Charge | None) -> None:
        self.voluntary_reads += charge is Charge.READ
        self.voluntary_writes += charge is Charge.WRITE
