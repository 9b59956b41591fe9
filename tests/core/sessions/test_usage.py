"""The meter, caps, the Inbox and Runs count the same usage, as soon as it is reported."""

import time

import pytest
from tests.support.board import BoardClient
from tests.support.driver import CoreProcess, until
from tests.support.repositories import make_repository
from tests.support.wires import add_provider, every_wire, session_on

from oarlock_core.scripted import Call, Failure, Reply, Silence

pytestmark = pytest.mark.usefixtures("at_noon")


def counted(session):
    """The session's cost, and whether it is partial, once all who count it agree."""
    totals, core = session.status()["totals"], session.client
    stats = core.call("run.list", day_start=0)["today"]
    assert stats["tokens"] == totals["tokens"]
    assert stats["cost"] == pytest.approx(totals["cost"])
    assert core.call("inbox.list")["day_cost"] == pytest.approx(totals["cost"] or 0)
    assert core.call("inbox.list")["day_cost_is_partial"] == totals["cost_is_partial"]
    assert bool(stats["unpriced"]) == totals["cost_is_partial"]
    return totals["cost"], totals["cost_is_partial"]


def answers_cost(session):
    return sum(answer["cost"] or 0 for answer in session.entries("assistant"))


def test_a_stopped_answer_costs_what_was_reported_and_more(session, model, release):
    model.add(Reply("Half an ans", hold=release))
    session.send("Go")
    so_far = until(lambda: session.status()["totals"]["cost"])
    assert not session.status()["totals"]["cost_is_partial"]
    session.call("turn.stop")
    session.wait()
    assert counted(session) == (so_far, True)


@every_wire
def test_a_try_that_broke_off_is_counted_and_marked(core, project, model, wire):
    session = session_on(core, project, wire, id="openai" if wire == "responses" else "anthropic")
    session.turn("Go", Reply("Half an ans", reset=True), Reply("Whole."))
    (answer,) = session.entries("assistant")
    whole = sum(answer["usage"][part] for part in ("input", "cache_read", "cache_write", "output"))
    assert counted(session)[1]
    # Only the Messages API reports anything before the end.
    assert (session.status()["totals"]["tokens"] > whole) == (wire == "anthropic")


def test_a_refused_request_costs_nothing(session):
    refusal = Failure(529, headers={"retry-after": "0"})
    session.turn("Go", refusal, lambda _: time.sleep(0.1) or refusal, Reply("Whole."))
    assert counted(session) == (pytest.approx(answers_cost(session)), False)


def test_a_model_with_no_price_leaves_the_known_cost(core, session, model):
    session.turn("Go", Reply("Priced."))
    known, _ = counted(session)
    add_provider(core, model)
    session.call("session.configure", model="mine/unpriced")
    session.turn("More", Reply("Unpriced."))
    assert counted(session) == (known, True)


def test_an_ending_has_all_that_the_team_is_known_to_have_cost(core, session, model):
    spawn = Call("spawn_agent", task_name="scout", message="Look", role="explorer")
    model.add(Reply(calls=[spawn, Call("wait_agent")]), Reply("Ha", cut=True), Reply("Found."))
    model.add(Reply("Done."))
    session.call("turn.start", message={"request_id": "1", "text": "Go"}, detached=True)
    session.wait()
    status, inbox = session.status(), core.call("inbox.list")
    ending = inbox["items"][0]["ending"]
    team = status["totals"]["cost"] + status["agents"][0]["totals"]["cost"]
    assert ending["cost"] == pytest.approx(team) == inbox["day_cost"]
    assert ending["cost_is_partial"]


def test_a_card_keeps_the_cost_of_a_stopped_answer(core, project, release):
    make_repository(project, {"notes.md": "Notes\n"})
    board = BoardClient(core, project)
    task = board.add("Go", Reply("Half an ans", hold=release))
    board.start(task)
    so_far = until(lambda: task.work and task.cost)
    task.call("task.stop")
    assert (task.settle(), task.cost, task.cost_is_partial) == ("stopped", so_far, True)


def test_what_was_reported_outlives_a_kill(env, model, project, release):
    model.add(Reply("Half an ans", hold=release))
    with CoreProcess(model, env) as core:
        session = core.session(project)
        session.send("Go")
        so_far = until(lambda: session.status()["totals"]["cost"])
        core.kill()
    with CoreProcess(model, env) as core:
        totals = core.attach(session.id).status()["totals"]
        assert (totals["cost"], totals["cost_is_partial"]) == (so_far, True)
        assert core.call("inbox.list")["day_cost"] == so_far


def test_a_kill_before_any_usage_was_read_marks_the_cost(env, model, project):
    model.add(Silence())
    with CoreProcess(model, env) as core:
        session = core.session(project)
        session.send("Go")
        until(lambda: core.call("inbox.list")["day_cost_is_partial"])
        core.kill()
    with CoreProcess(model, env) as core:
        assert core.attach(session.id).status()["totals"]["cost_is_partial"]
        assert core.call("inbox.list")["day_cost_is_partial"]
