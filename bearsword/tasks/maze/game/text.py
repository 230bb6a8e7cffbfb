"""What the player is told each turn, as data and as text in English or Japanese."""

from typing import Literal, NamedTuple

from bearsword.support.kernels import Array
from bearsword.tasks.maze.game.maps import glyph_rows, with_player
from bearsword.tasks.maze.game.names import NO_ACTION, Action, Outcome

Language = Literal["en", "ja"]


class Wording(NamedTuple):
    legend: str
    position: str
    sword: tuple[str, str]
    last_action: str
    actions: tuple[str, ...]
    outcomes: dict[Outcome, str]
    hint: str
    bear_near: str
    sword_near: str


_ENGLISH_ACTIONS = tuple(action.name.lower() for action in Action)
_JAPANESE_ACTIONS = ("上", "下", "左", "右", "戦う", "取る", "待つ")

WORDING: dict[Language, Wording] = {
    "en": Wording(
        legend="■ wall, □ path, Ｓ start, Ｇ goal, ◎ bear, △ sword, ▼ you, ？ a bear or a sword",
        position="Position: ({}, {})",
        sword=("Sword: no", "Sword: yes"),
        last_action="Last action: {}. {}",
        actions=(*_ENGLISH_ACTIONS, "none"),
        outcomes={
            Outcome.MOVED: "You moved.",
            Outcome.BLOCKED: "A wall is in the way.",
            Outcome.WALKED_INTO_BEAR: "You walked into a bear and are back at the start.",
            Outcome.GOAL: "You reached the goal!",
            Outcome.NO_ENEMY: "There is nothing to fight here.",
            Outcome.BEAR_SLAIN: "You slew the bear.",
            Outcome.LOST_FIGHT: "The bear won, and you are back at the start.",
            Outcome.SWORD_TAKEN: "You took the sword.",
            Outcome.NO_ITEM: "There is nothing to take here.",
            Outcome.WAITED: "You waited.",
            Outcome.UNKNOWN_ACTION: f"That names no single action. Valid actions: {', '.join(_ENGLISH_ACTIONS)}.",
        },
        hint=" A sword would have helped.",
        bear_near=" A bear is near.",
        sword_near=" A sword is near.",
    ),
    "ja": Wording(
        legend="■ 壁、□ 道、Ｓ スタート、Ｇ ゴール、◎ 熊、△ 剣、▼ あなた、？ 熊か剣",
        position="位置: ({}, {})",
        sword=("剣: なし", "剣: あり"),
        last_action="直前の行動: {}。{}",
        actions=(*_JAPANESE_ACTIONS, "なし"),
        outcomes={
            Outcome.MOVED: "一歩進みました。",
            Outcome.BLOCKED: "壁があって進めません。",
            Outcome.WALKED_INTO_BEAR: "熊にぶつかり、スタートに戻されました。",
            Outcome.GOAL: "ゴールに着きました！",
            Outcome.NO_ENEMY: "ここに戦う相手はいません。",
            Outcome.BEAR_SLAIN: "熊を倒しました。",
            Outcome.LOST_FIGHT: "熊に敗れ、スタートに戻されました。",
            Outcome.SWORD_TAKEN: "剣を手に入れました。",
            Outcome.NO_ITEM: "ここに取れる物はありません。",
            Outcome.WAITED: "その場で待ちました。",
            Outcome.UNKNOWN_ACTION: f"行動を一つに決められません。使える行動: {'、'.join(_JAPANESE_ACTIONS)}。",
        },
        hint="剣があれば勝てたはずです。",
        bear_near="近くに熊がいます。",
        sword_near="近くに剣があります。",
    ),
}


class Sight(NamedTuple):
    view: tuple[str, ...]
    """Rows of glyphs around the player, who is the ▼ in the middle."""
    position: tuple[int, int]
    armed: bool
    action: int
    """The last action: an `Action`, or `NO_ACTION`."""
    outcome: Outcome | None
    """What came of it. None on an episode's first turn."""
    bear_near: bool
    sword_near: bool

    def text(self, language: Language = "en", *, hint: bool = True) -> str:
        wording = WORDING[language]
        lines = [*self.view, wording.position.format(*self.position), wording.sword[self.armed]]
        result = ""
        if self.outcome is not None:
            result = wording.last_action.format(wording.actions[self.action], wording.outcomes[self.outcome])
        result += wording.hint * (hint and self.outcome == Outcome.LOST_FIGHT)
        result += wording.bear_near * self.bear_near + wording.sword_near * self.sword_near
        return "\n".join([*lines, result.strip()] if result else lines)


def sight_of(
    observation: Array, mask: Array, view: int, action: int = NO_ACTION, outcome: Outcome | None = None
) -> Sight:
    """The `Sight` that a Maze-v0 observation and its action mask describe."""
    rows = with_player(glyph_rows(observation[:-3].reshape(view, view)), view // 2, view // 2)
    x, y, armed = observation[-3:].tolist()
    allowed = mask.tolist()
    return Sight(
        tuple(rows), (x, y), bool(armed), action, outcome, bool(allowed[Action.FIGHT]), bool(allowed[Action.TAKE])
    )
