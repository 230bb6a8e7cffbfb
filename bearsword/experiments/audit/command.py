"""`bearsword audit`: reading, measuring, and what is written and printed."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from bearsword.bandits.candidates import MAX_RECALL
from bearsword.bandits.saved import TRAINED
from bearsword.experiments.audit import frontier, wording
from bearsword.experiments.audit.findings import COLUMNS, Findings, findings_of
from bearsword.experiments.audit.measuring import measure
from bearsword.experiments.audit.users import Users
from bearsword.experiments.report.page import environment
from bearsword.experiments.results.csv_text import row_writer
from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, remove, require_ours, writing
from bearsword.support.kernels import on_first_compile
from bearsword.support.phrases import printable
from bearsword.tasks.conversation.data import LogNames, Logs, files_of, generate_user

SUMMARY, PAGE, LEARNER = "summary.csv", "report.html", "learner.json"
GENERATED_USERS = 120
MOST_EXAMPLES = 100

_TABLE_WIDTH = 110
_KINDS = {
    SUMMARY: FileKind.opening("an audit's table", ",".join(COLUMNS[:5])),
    PAGE: FileKind.opening("an audit's report", r".*<title>bearsword audit</title>"),
    LEARNER: FileKind(
        "an audit's learner", lambda path: TRAINED.recognises(path) and b'"trained_on":["audit"]' in path.read_bytes()
    ),
}
_GENERATED = "This is a generated log, whose users repeat a fixed set of sentences. Expect other figures from your own."


@dataclass(frozen=True)
class Audit:
    findings: Findings
    folder: Path
    reading: list[str]
    """Sentences on what was read and left out."""
    price: str
    deployment: str


def audit(
    logs: Sequence[Path],
    out: Path,
    *,
    names: LogNames | None = None,
    recall: float = 1.0,
    context: int = 20,
    model: str | None = None,
    price: float | None = None,
    examples: int = 0,
    console: Console | None = None,
) -> Audit:
    """With no `logs`, a generated one is audited. `price` is in US dollars a million prompt tokens."""
    names, console = names or LogNames(), console or Console(quiet=True)
    _check(bool(logs), names, recall, context, price, examples)
    price = _listed_price(model) if model and price is None else price
    with _files(logs, out) as files:
        for name, kind in _KINDS.items():
            require_ours(out / name, kind, inputs=files)
        compiling = "Compiling. This happens once, and later audits start at once."
        with Progress(console=console, transient=True) as bar, on_first_compile(lambda: console.print(compiling)):
            step = _Steps(bar)
            with Logs(files, names, step.reading(files)) as read:
                users = _users_of(read, step)
                measured = measure(users, recall, context, examples)
                reading = [*[_GENERATED] * (not logs), *read.account(users.census.flaws)]
    findings = findings_of(measured, recall, None if price is None else price / 1e6)
    words = "" if price is None else f"at ${price:g} a million" + (f" for {model}" if model else "")
    result = Audit(findings, out, reading, words, wording.deployment(findings, out / LEARNER, context))
    _write(result)
    return result


def _check(has_logs: bool, names: LogNames, recall: float, context: int, price: float | None, examples: int) -> None:
    for is_right, mistake in (
        (has_logs or names == LogNames(), "Names of keys need a log. Give its path."),
        (0 < recall <= MAX_RECALL, f"--recall is above 0 and at most {MAX_RECALL:g}, but got {recall:g}."),
        (1 <= context <= MAX_CONTEXT, f"--context is from 1 to {MAX_CONTEXT:,} turns, but got {context:,}."),
        (price is None or 0 <= price < 1e6, f"--price is in US dollars a million tokens, but got {price}."),
        (0 <= examples <= MOST_EXAMPLES, f"--examples is from 0 to {MOST_EXAMPLES}, but got {examples:,}."),
    ):
        if not is_right:
            raise UserError(mistake)


def _listed_price(model: str) -> float:
    """From LiteLLM's bundled list, which needs no key and no network."""
    from bearsword.agents.llm.providers.prices import price
    from bearsword.agents.llm.settings import ModelSettings

    advice = "Give --price, in US dollars a million prompt tokens."
    try:
        listed = price(ModelSettings(model=model), 1000, 0)
    except ValueError as error:
        raise UserError(f"Cannot price {model}. {advice} {error}") from None
    if listed is None:
        raise UserError(f"{model} has no listed price. {advice}")
    return listed * 1000


@contextmanager
def _files(logs: Sequence[Path], out: Path) -> Iterator[list[Path]]:
    if logs:
        ours = {(out / name).resolve() for name in _KINDS}
        found = (each for path in logs for each in files_of(path) if each == path or each.resolve() not in ours)
        yield list(dict.fromkeys(found))
        return
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "generated.jsonl")).open("w", encoding="utf-8") as file:
            for talk in (talk for user in range(GENERATED_USERS) for talk in generate_user(0, user, particular=True)):
                messages = [{"role": each.speaker, "content": each.text} for each in talk.messages]
                print(
                    json.dumps({"user_id": talk.user, "date": talk.messages[0].time, "messages": messages}), file=file
                )
        yield [path]


class _Steps:
    """One bar on a terminal. Elsewhere, a line for each step and for every ten seconds of it."""

    def __init__(self, bar: Progress) -> None:
        self._bar, self._task, self._name, self._done, self._told = bar, bar.add_task("", total=1), "", 0.0, 0.0

    def begin(self, name: str) -> None:
        self._name, self._told = name, self._bar.get_time()
        self._bar.update(self._task, description=name)
        if not self._bar.console.is_terminal:
            self._bar.console.print(f"{name}...")

    def reach(self, share: float) -> None:
        self._bar.update(self._task, completed=min(share, 0.99))
        if not self._bar.console.is_terminal and self._bar.get_time() > self._told + 10:
            self._told = self._bar.get_time()
            self._bar.console.print(f"{self._name}: {min(share, 0.99):.0%}")

    def reading(self, files: list[Path]) -> Callable[[int], None]:
        total = sum(file.stat().st_size for file in files if file.exists()) or 1
        self.begin("Reading")

        def advance(count: int) -> None:
            self._done += count / total
            self.reach(self._done)

        return advance


def _users_of(logs: Logs, step: _Steps) -> Users:
    step.begin("Replaying")
    users = Users(logs, step.reach)
    if logs.unknown_roles and not users.census.replies:
        roles = ", ".join(map(repr, logs.unknown_roles[:5]))
        raise UserError(f"No message is the assistant's. If it speaks as one of {roles}, give that to --assistant.")
    if not users.opening:
        raise UserError(" ".join(["The logs hold no message of a user.", *logs.account(users.census.flaws)]))
    return users


def _write(result: Audit) -> None:
    findings, folder = result.findings, result.folder
    picture = b"" if findings.obstacle else frontier.drawn(findings)
    page = environment(__package__).get_template("audit.html").render(audit=result, wording=wording, picture=picture)
    with writing(folder / PAGE, _KINDS[PAGE]) as file:
        file.buffer.write(page.encode(errors="replace"))
    with row_writer(folder / SUMMARY, _KINDS[SUMMARY], COLUMNS) as write_rows:
        write_rows(findings.rows)
    if findings.measured.learner and not findings.obstacle:
        findings.measured.learner.write(folder / LEARNER)
    else:
        remove(folder / LEARNER, _KINDS[LEARNER])


def print_audit(result: Audit, console: Console) -> None:
    def say(*paragraphs: str) -> None:
        console.print(printable(" ".join(paragraphs), " "), end="\n\n", markup=False, emoji=False, soft_wrap=True)

    findings = result.findings
    say(wording.census(findings), *result.reading)
    if not findings.obstacle:
        say(wording.use(findings))
    if findings.standings:
        titles, rows = wording.table(findings)
        table = Table("Policy", *(Column(title, justify="right") for title in titles), box=None, pad_edge=False)
        for one, row in zip(findings.standings, rows, strict=True):
            cells = (cell.mean + cell.half_width for cell in row)
            table.add_row(one.policy.name, *cells, style="bold" if one is findings.recommended else "")
        console.width = max(console.width, _TABLE_WIDTH)  # A terminal's wrapping does less harm than a table's.
        console.print(table, "")
        say(wording.method(findings, result.price))
    say(*wording.verdict(findings))
    if result.deployment:
        say(result.deployment)
    written = [name for name in _KINDS if name != LEARNER or not findings.obstacle]
    console.print(printable(f"Wrote {', '.join(written)} to {result.folder}.", " "), markup=False, soft_wrap=True)
