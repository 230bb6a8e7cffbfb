import itertools
from pathlib import Path

import psutil
import pytest

from bearsword.planning import downward, solver
from bearsword.planning.solver import PddlPlan, solve
from bearsword.planning.worker import answer
from bearsword.support.errors import SetupError
from bearsword.tools import ToolError

BLOCKS = (Path(__file__).parents[2] / "examples" / "planning" / "blocks.pddl").read_text("utf-8")
SUSSMAN = """(define (problem anomaly) (:domain blocks) (:objects a b c)
  (:init (hand-empty) (on-table a) (on-table b) (on c a) (clear b) (clear c))
  (:goal (and (on a b) (on b c))))"""
BEST = ["(unstack c a)", "(put-down c)", "(pick-up b)", "(stack b c)", "(pick-up a)", "(stack a b)"]

ROADS = """(define (domain roads) (:requirements :adl :action-costs) (:predicates (at ?a) (road ?a ?b) (seen ?a))
  (:functions (total-cost) (length ?a ?b))
  (:action go :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (not (at ?a)) (at ?b) (forall (?c) (when (road ?b ?c) (seen ?c)))
                 (increase (total-cost) (length ?a ?b)))))"""
TRIP = """(define (problem trip) (:domain roads) (:objects x y z)
  (:init (at x) (road x y) (road y z) (road x z) (= (length x y) 1) (= (length y z) 1) (= (length x z) 5)
         (= (total-cost) 0))
  (:goal (and (at z) (seen z))) (:metric minimize (total-cost)))"""


def test_pddl_as_models_and_editors_write_it_gives_the_shortest_plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem = f"```pddl\n; 熊 (an open bracket\n{SUSSMAN.upper()}\n```".replace("\n", "\r\n").replace(" C)", "\u00a0C)")
    assert solve(f"\ufeff{BLOCKS}", problem) == PddlPlan(BEST, optimal=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("(on a b)", "(on a z)", "problem has a mistake: there is no object z. From line: 3"),
        ("(clear b)", "(clean b)", "no declared predicate fits (clean b) found at line: 2"),
        ("(on a b)", "(on a)", "mistake: on has arity 2 but 1"),
        (":init", ":start", "line 2, at ':start"),
        ("a b c)", "a b c - block)", "'block' is not declared"),
        ("(on a b)", "(on a b", "opens 15 parentheses and closes 14"),
        ("(define (problem", "Here it is: (define (problem", "must be PDDL alone"),
        ("(on a b)", "(and " * 2000 + ")" * 2000, "nests too deeply"),
        (":precondition (holding ?block)", ":precondition (holding ?x)", "domain has a mistake: Undefined name found"),
        ("(:domain blocks)", "(:domain other)", "(other) does not match"),
        ("(clear c)", "", "No plan reaches the goal"),
    ],
    ids=lambda text: text[:20],
)
def test_an_error_says_what_to_repair(old, new, said, tmp_path):
    assert said in answer(BLOCKS.replace(old, new), SUSSMAN.replace(old, new), 60, tmp_path)["error"]


def test_action_costs_and_conditional_effects_give_the_cheapest_plan(tmp_path):
    assert answer(ROADS, TRIP, 60, tmp_path) == {"actions": ["(go x y)", "(go y z)"], "optimal": True}


def test_other_numbers_are_refused(tmp_path):
    counting = ROADS.replace("(and (at ?a) (road ?a ?b))", "(and (at ?a) (< (length ?a ?b) 3))")
    assert "no numbers but action costs" in answer(counting, TRIP, 60, tmp_path)["error"]


@pytest.mark.parametrize(("actions", "said"), [(BEST[1:], "Preconditions"), (BEST[:-1], "Goals")])
def test_a_wrong_plan_from_the_solver_is_not_passed_on(actions, said, tmp_path, monkeypatch):
    monkeypatch.setattr(downward, "search", lambda *_: PddlPlan(actions, True))
    assert answer(BLOCKS, SUSSMAN, 60, tmp_path)["error"].startswith(f"The plan failed validation. {said}")


def test_input_past_a_limit_starts_nothing():
    with pytest.raises(ToolError, match="100,000 characters at most"):
        solve(BLOCKS, " " * 100_001)
    with pytest.raises(ToolError, match="at most 600 seconds"):
        solve(BLOCKS, SUSSMAN, float("nan"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("bearsword.support.errors.find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"\[plan\]"):
        solver.require_solver()


def towers(count, goal):
    """Three towers that must become one."""
    names = [f"b{number}" for number in range(count)]
    facts = [f"(on {top} {below})" for below, top in zip(names, names[3:], strict=False)]
    facts += [*(f"(on-table {name})" for name in names[:3]), *(f"(clear {name})" for name in names[-3:])]
    wanted = [f"(on {top} {below})" for top, below in itertools.pairwise(names[::2] + names[1::2])]
    start = f"(:objects {' '.join(names)}) (:init (hand-empty) {' '.join(facts)})"
    return f"(define (problem p) (:domain blocks) {start} (:goal (and {' '.join(wanted)} {goal})))"


@pytest.mark.slow
def test_where_the_best_plan_takes_too_long_another_is_found(tmp_path):
    plan = answer(BLOCKS, towers(16, ""), 10, tmp_path)
    assert plan["actions"] and not plan["optimal"]


@pytest.mark.slow
def test_at_the_time_limit_no_process_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(ToolError, match="out of time"):
        solve(BLOCKS, towers(18, "(on b17 b0)"), 4)  # A ring, which only a search of every state rules out.
    left = [one for one in psutil.process_iter(["cwd"]) if (one.info["cwd"] or "").startswith(str(tmp_path))]
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in psutil.wait_procs(left, timeout=0.5)[1])
    assert not list(tmp_path.iterdir())
