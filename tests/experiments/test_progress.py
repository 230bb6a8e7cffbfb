from bearsword import run_sweep


def test_a_failure_is_told_once_and_before_the_sweep_ends(tmp_path, capsys):
    told_by_then = []

    class Broken:
        def __init__(self, arms, seed):
            told_by_then.append(capsys.readouterr().err)

        def select(self, context):
            raise KeyError("[red]lost")

        def update(self, arm, reward):
            pass

    globals()["Broken"], Broken.__qualname__ = Broken, "Broken"
    run_sweep(out=tmp_path, scenarios={"means": [1]}, bandits=Broken, seeds=12, turns=1, workers=1, progress=True)
    assert "".join(told_by_then).count("failed on seed") == 1
    assert "KeyError: '[red]lost'" in "".join(told_by_then)
    assert "failed on seed" not in capsys.readouterr().err
