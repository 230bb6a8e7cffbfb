"""The report's tables as LaTeX, for a document that uses the array and booktabs packages."""

import math
import re
from collections.abc import Sequence

from bearsword.experiments.report import findings
from bearsword.experiments.report.findings import Standing
from bearsword.experiments.report.folder import Entrant, ScenarioResults
from bearsword.experiments.scoring.statistics import Interval
from bearsword.experiments.scoring.verdicts import against_first
from bearsword.support.files import sealed

_SCENARIOS_ACROSS = 4
_ROWS_A_PAGE = 30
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
        "Scores: 0 is uniform forcing, and 1 is the best schedule known. Bold marks each scenario's first, and any "
        "learner that it does not clearly beat. Where there is no score, the reward a turn is given in italics."
    )
    if len(scenarios) > 1 and any(not math.isnan(standing.score.mean) for standing in standings):
        means = [_with_error(standing.score, 2) for standing in standings]
        columns.insert(0, ["Mean score", *means, *[_number(findings.mean_no_memory(scenarios), 2)] * any(baselines)])
        caption += " The mean score has a 95% interval over seeds."
    across = _SCENARIOS_ACROSS + 1
    blocks = (
        list(zip(["Learner", *names], *columns[start : start + across], strict=True))
        for start in range(0, len(columns), across)
    )
    return _tables([(block, "L" + "C" * (len(block[0]) - 1)) for block in blocks], f"{caption} {source}")


def ranking(scenario: ScenarioResults, source: str) -> str:
    versus = against_first(scenario.pairs)
    rows = [["Learner", "Seeds", "Score", "Reward a turn", "Against the first", "Verdict"]]
    for entrant in scenario.ranked:
        rows.append([escape(entrant.name), str(len(entrant.finished)), *_measures(entrant), "", ""])
        if pair := versus.get(entrant.key):
            gap = Interval(-pair["difference"], -pair["difference_high"], -pair["difference_low"])
            rows[-1][-2:] = _with_error(gap, 3), findings.AGAINST_FIRST[pair["verdict"]]
    if baseline := findings.no_memory(scenario):
        rows.append([r"\emph{no memory}", "", _number(baseline.score, 2), _number(baseline.reward, 3), "", ""])
    if not any(entrant.scored for entrant in scenario.ranked):
        rows = [row[:2] + row[3:] for row in rows]
    about = scenario.description.words
    caption = (
        f"{scenario.name}. {about.setting} {about.prices} Intervals are 95%, over seeds. The verdict is from a "
        f"paired test, corrected for all pairs. {source}"
    )
    return _tables([(rows, "L" + "r" * (len(rows[0]) - 2) + "C")], caption)


def _measures(entrant: Entrant) -> tuple[str, str]:
    return _with_error(entrant.score, 2), _with_error(entrant.reward, 3)


def _overview_cell(scenario: ScenarioResults, standing: Standing) -> str:
    entrant = scenario.entrant(standing.key)
    if entrant is None or not entrant.finished:
        return "--"
    cell = _score_or_reward(entrant.score.mean, entrant.reward.mean)
    return rf"\textbf{{{cell}}}" if entrant.key in findings.leading(scenario) else cell


def _score_or_reward(score: float, reward: float) -> str:
    return rf"\textit{{{_number(reward, 3)}}}" if math.isnan(score) else _number(score, 2)


def _number(value: float, digits: int) -> str:
    return "--" if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "$-$")


def _with_error(interval: Interval, digits: int) -> str:
    half = interval.high - interval.mean
    return _number(interval.mean, digits) + ("" if math.isnan(half) else rf"\,$\pm$\,{half:.{digits}f}")


def _tables(blocks: Sequence[tuple[Sequence[Sequence[str]], str]], caption: str) -> str:
    """Each block is rows under a heading, and its columns' letters. One too long for a page becomes several tables."""
    wrapping = {
        "L": r">{\raggedright\arraybackslash}p{.21\linewidth}",
        "C": r">{\centering\arraybackslash}p{.13\linewidth}",
    }
    lines = [r"% Needs \usepackage{array,booktabs}"]
    title = rf"\caption{{{escape(' '.join(caption.split()))}}}"
    for (heading, *rows), letters in blocks:
        for start in range(0, len(rows), _ROWS_A_PAGE):
            lines += [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}", title]
            lines += [
                r"\smallskip",
                rf"\begin{{tabular}}{{{''.join(wrapping.get(one, one) for one in letters)}}}",
                r"\toprule",
            ]
            lines += [" & ".join(heading) + r" \\", r"\midrule"]
            lines += [" & ".join(row) + r" \\" for row in rows[start : start + _ROWS_A_PAGE]]
            lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
            title = r"\caption{Continued.}"
    return sealed("\n".join(lines) + "\n", "% {}")
