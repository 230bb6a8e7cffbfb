"""Typed text to an action, in English or Japanese. Text that names none, or several, is `NO_ACTION`."""

import re
import unicodedata
from functools import lru_cache

from bearsword.tasks.maze.game.names import NO_ACTION, Action

MAX_ACTION_TEXT = 500


def _pattern(english: str, japanese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{japanese}")


# Phrases whose words would mislead one by one, with what they mean.
_IDIOMS = [
    (_pattern(r"pick(?:s|ing)? ?(?:it |(?:the |a )?sword )?up", "[拾取][いり]上げ|手に入れ"), " take "),
    (_pattern("do nothing|(?:don't|do not) move", "何もしない|動かない"), " wait "),
    (_pattern(r"take(?= (?:a |one |the )?(?:step|left|right|path|way))", "進路を取"), " "),
    (_pattern(r"take down|cut down|strike down", "討ち取"), " fight "),
    (_pattern("all right|right (?:now|away|here)", "下さい|以上|以下"), " "),
]
_NEGATION = _pattern(
    r"not|never|cannot|dont|\w+n't|avoid\w*|instead|without|no", "ない|ません|[くるうすむつ]な[。!]?$|せず|やめ"
)
_WORDS = {
    Action.UP: _pattern(r"up(?:wards?)?|north(?:wards?)?|^[un]$", "[上北↑]|うえ|^きた"),
    Action.DOWN: _pattern(r"down(?:wards?)?|south(?:wards?)?|^[ds]$", "[下南↓]|^した|みなみ"),
    Action.LEFT: _pattern(r"left(?:wards?)?|west(?:wards?)?|^[lw]$", "[左西←]|ひだり|^にし"),
    Action.RIGHT: _pattern(r"right(?:wards?)?|east(?:wards?)?|^[re]$", "[右東→]|みぎ|ひがし"),
    Action.FIGHT: _pattern(
        "(?:fight|attack|kill|slay|defeat)(?:s|ing)?|strike|battle|hit|^f$", "[戦闘倒殺斬]|攻撃|退治|たたか"
    ),
    Action.TAKE: _pattern(
        "takes?|taking|grab|collect|(?:get|pick) (?:the |a )?(?:sword|item)|^(?:get|t)$", "[取拾]|入手|ひろう|^とる"
    ),
    Action.WAIT: _pattern("wait(?:s|ing)?|stay|rest|pass|idle|no-?op", "[待休]|^まつ"),
}


def parse_action(text: str) -> int:
    """
    >>> [Action(parse_action(text)).name for text in ("go up", "North", "kill bear", "上に行く", "pick up the sword")]
    ['UP', 'UP', 'FIGHT', 'UP', 'TAKE']
    >>> parse_action("up or left") == parse_action("don't go up") == NO_ACTION
    True
    """
    return _parse(text) if len(text) <= MAX_ACTION_TEXT else NO_ACTION


@lru_cache(maxsize=4096)
def _parse(text: str) -> int:
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("_", " ").split())
    for idiom, meaning in _IDIOMS:
        words = idiom.sub(meaning, words)
    words = words.strip(" .!。\"'`*")
    named = [action for action, pattern in _WORDS.items() if pattern.search(words)]
    if len(named) != 1 or _NEGATION.search(words.replace("no-op", "")):
        return NO_ACTION
    return int(named[0])
