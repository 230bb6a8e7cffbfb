import pytest

from bearsword.experiments.config.reader import load_plan
from bearsword.support.errors import UserError


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scenarios:\n  - layout:\n", r"line 2, scenarios\[0\].layout: the value is empty"),
        ("scenarios:\n  - layout: #S.G#\n", "A # starts a comment"),
        ("scenarios:\n  - layout: |\n", "map is empty"),
        ("scenarios: {layout_file: empty.txt}", "map is empty"),
        ("scenarios: {layout_file: }", "layout_file: the value is empty"),
        ("scenarios: {name: , change_turn: }", "change_turn: the value is empty"),
        ("bandits: {kind: ucb1, arm_set: }", "arm_set: the value is empty"),
        ("agent: {model: mock, api_base: }", "api_base: the value is empty"),
        ("limits:\nseeds: 1", "limits: the value is empty"),
    ],
)
def test_an_empty_key_never_means_the_default(tmp_path, text, cause):
    (tmp_path / "empty.txt").write_text(" \n")
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_plan(tmp_path / "c.yaml")


def test_null_is_still_a_value(tmp_path):
    (tmp_path / "c.yaml").write_text("agent: {model: mock, temperature: [null, 1]}\nturns: 5")
    assert [agent.model.temperature for agent in load_plan(tmp_path / "c.yaml").agents] == [None, 1]
