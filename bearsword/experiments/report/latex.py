"""The report's tables as LaTeX, for a document that uses the array and booktabs packages."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bearsword.experiments.report import findings, recall
from bearsword.experiments.report.findings import Standing
from bearsword.experiments.report.folder import Entrant, ScenarioResults, column
from bearsword.experiments.scoring.statistics import Interval, interval
from bearsword.experiments.scoring.verdicts import against_first, clear_first, key_of
from bearsword.support.files import sealed

_SCENARIOS_ACROSS = 4
_LINES_A_PAGE = 38
_LETTERS_A_LINE = 15  # Of a learner's name.
_LETTERS = {letter: f"\\{letter}" for letter in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "-": "-{}",
    "(": r"\allowbreak(",
}
_IN_EVERY_ENGINE = re.compile(r"[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")


def escape(text: str) -> str:
    r"""
    >>> print(escape("50% of a_b"))
    50\% of a\_b
    """
    return "".join(map(_letter, text))


def _letter(letter: str) -> str:
    if _IN_EVERY_ENGINE.match(letter):
        return _LETTERS.get(letter, letter)
    if not letter.isprintable():
        return " "
    # pdfLaTeX stops at most other letters, so it gets their codes.
    return rf"\ifdefined\Umathchar {letter}\else\textbackslash {ascii(letter)[2:-1]}\fi{{}}"


def overview(scenarios: Sequence[ScenarioResults], standings: list[Standing], source: str) -> str:
    names = [escape(standing.name) for standing in standings]
    columns = [[escape(one.name), *(_overview_cell(one, row) for row in standings)] for one in scenarios]
    baselines = [findings.no_memory(scenario) for scenario in scenarios]
    if any(baselines):
        names.append(r"\emph{no memory}")
        for cells, baseline in zip(columns, baselines, strict=True):
            cells.append(_score_or_reward(baseline.score, baseline.reward) if baseline else "--")
    caption = (
        "Scores: 0 is uniform forcing, and 1 is the best schedule known. Bold marks a learner that is clearly "
        "ahead of every other. Where there is no score, the reward a turn is given in italics."
    )
    if len(scenarios) > 1 and any(not math.isnan(standing.score.mean) for standing in standings):
        leads, without = findings.overall_leads(standings), findings.no_memory_overall(scenarios)
        for place, (title, lead) in enumerate(leads.items()):
            cells = [_bold(_with_error(one.overall[title].interval(), 2), one.key == lead) for one in standings]
            columns.insert(place, [title, *cells, *[_number(without[place], 2)] * any(baselines)])
        caption += f" Both means have 95% intervals over seeds. {findings.weighting(scenarios)}"
    caption += f" {findings.warning_on_scores(scenarios)}"
    across = _SCENARIOS_ACROSS + 1
    blocks = (
        list(zip(["Learner", *names], *columns[start : start + across], strict=True))
        for start in range(0, len(columns), across)
    )
    return _tables([(block, "L" + "C" * (len(block[0]) - 1)) for block in blocks], f"{caption} {source}")


def ranking(scenario: ScenarioResults, source: str) -> str:
    about, versus, lead = scenario.description.words, against_first(scenario.pairs), clear_first(scenario.pairs)
    own = list(reversed(about.trade_off or ()))
    rows = []
    for entrant in scenario.ranked:
        row = {"Learner": escape(entrant.name), "Seeds": str(len(entrant.finished))}
        row["Score"] = _with_error(entrant.score, 2)
        row["Reward a turn"] = _bold(_with_error(entrant.reward, 3), entrant.key == lead)
        row |= {escape(one.title): _with_error(_over_seeds(entrant, one.name), one.digits) for one in own}
        if pair := versus.get(entrant.key):
            gap = Interval(-pair["difference"], -pair["difference_high"], -pair["difference_low"])
            row |= {"Against the first": _with_error(gap, 3), "Verdict": findings.AGAINST_FIRST[pair["verdict"]]}
        rows.append(row)
    if baseline := findings.no_memory(scenario):
        figures = {"Score": _number(baseline.score, 2), "Reward a turn": _number(baseline.reward, 3)}
        rows.append({"Learner": r"\emph{no memory}"} | figures)
    score = ["Score"] * any(entrant.scored for entrant in scenario.ranked)
    groups = [["Seeds", *score, "Reward a turn", "Against the first", "Verdict"]]
    if own:  # One table of them all would be wider than a page.
        groups = [[*score, "Reward a turn", *(escape(one.title) for one in own)], ["Seeds", *groups[0][-2:]]]
    blocks = []
    for titles in (["Learner", *group] for group in groups):
        cells = [[row.get(title, "") for title in titles] for row in rows]
        letters = "".join({"Learner": "L", "Verdict": "C"}.get(title, "r") for title in titles)
        blocks.append(([titles, *(row for row in cells if any(row[1:]))], letters))
    caption = (
        f"{scenario.name}. {about.setting} {about.prices} Intervals are 95%, over seeds. The verdict is from a paired "
        f"test, corrected for all pairs, and bold marks a clear lead. {findings.warning_on_score(scenario)} {source}"
    )
    return _tables(blocks, caption)


def recall_against_cost(scenario: ScenarioResults, source: str) -> str:
    blocks, methods = [], []
    for rows in scenario.recall:
        shown = {"recall": ("Recall", 2), "tokens": ("Tokens", 0), "write_calls": ("Write calls", 3)}
        methods.append(recall.method(rows))
        if baseline := recall.baseline_name(scenario, rows):
            shown |= {"relative_recall": (r"Rel.\ recall", 2), "relative_tokens": (r"Rel.\ tokens", 2)}
            methods.append(f"Relative (rel.) figures are multiples of those of {baseline}.")
        table = [["", "Learner", *(title for title, _ in shown.values())]]
        for number, row in enumerate(rows, start=1):
            cells = [str(number), escape(scenario.name_of(key_of(row))) + r"\,\dag" * row["frontier"]]
            for name, (_, digits) in shown.items():
                cells.append(_with_error(Interval(row[name], row[f"{name}_low"], row[f"{name}_high"]), digits))
            table.append(cells)
        blocks.append((table, "rL" + "r" * len(shown)))
    caption = (
        f"{scenario.name}. Recall is the share of the evidence that was in the prompt. Tokens of notes and write calls "
        f"are means over turns. A dagger marks the frontier of those three. {' '.join(dict.fromkeys(methods))} {source}"
    )
    return _tables(blocks, caption)


def _over_seeds(entrant: Entrant, name: str) -> Interval:
    values = column(entrant.finished, name)
    return interval(values[~np.isnan(values)])


def _overview_cell(scenario: ScenarioResults, standing: Standing) -> str:
    entrant = scenario.entrant(standing.key)
    if entrant is None or not entrant.finished:
        return "--"
    return _bold(_score_or_reward(entrant.score.mean, entrant.reward.mean), entrant.key == clear_first(scenario.pairs))


def _bold(cell: str, leads: bool) -> str:
    return rf"\textbf{{{cell}}}" if leads else cell


def _score_or_reward(score: float, reward: float) -> str:
    return rf"\textit{{{_number(reward, 3)}}}" if math.isnan(score) else _number(score, 2)


def _number(value: float, digits: int) -> str:
    return "--" if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "$-$")


def _with_error(interval: Interval, digits: int) -> str:
    half = interval.high - interval.mean
    return _number(interval.mean, digits) + ("" if math.isnan(half) else rf"\,$\pm$\,{half:.{digits}f}")


def _pages(rows: list[Sequence[str]], names: int) -> list[list[Sequence[str]]]:
    """A long name takes several lines."""
    pages, lines = defaultdict(list), 0
    for row in rows:
        lines += math.ceil(len(re.sub(r"\\[a-zA-Z]+|[\\{}]", "", row[names])) / _LETTERS_A_LINE)
        pages[lines // _LINES_A_PAGE].append(row)
    return list(pages.values())


def _tables(blocks: Sequence[tuple[Sequence[Sequence[str]], str]], caption: str) -> str:
    """Each block is rows under a heading, and its columns' letters. One too long for a page becomes several tables."""
    wrapping = {
        "L": r">{\raggedright\arraybackslash}p{.19\linewidth}",
        "C": r">{\centering\arraybackslash}p{.138\linewidth}",
    }
    lines = [r"% Needs \usepackage{array,booktabs}"]
    title = rf"\caption{{{escape(' '.join(caption.split()))}}}"
    for (heading, *rows), letters in blocks:
        for page in _pages(rows, letters.index("L")):
            lines += [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}", title]
            lines += [
                r"\smallskip",
                rf"\begin{{tabular}}{{{''.join(wrapping.get(one, one) for one in letters)}}}",
                r"\toprule",
            ]
            lines += [" & ".join(heading) + r" \\", r"\midrule"]
            lines += [" & ".join(row) + r" \\" for row in page]
            lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
            title = r"\caption{Continued.}"
    return sealed("\n".join(lines) + "\n", "% {}")
