"""Caps on cost, steps and time, and work that goes on while the user is away."""

import itertools
import uuid

import pytest
from tests.support.board import BoardClient, shell
from tests.support.driver import CoreThread, Refusal, until
from tests.support.notifications import notification_service
from tests.support.repositories import make_repository
from tests.support.requests import opening
from trio.testing import MockClock

from oarlock_core.scripted import Call, Reply
from oarlock_core.traces import Charge


def start(session, text="Work", **terms):
    session.call("turn.start", message={"request_id": uuid.uuid4().hex, "text": text}, **terms)


@pytest.fixture
def endless(model):
    """A model that never finishes, and never repeats itself."""
    numbers = itertools.count()
    model.responder = lambda request: Reply(calls=[Call("glob", pattern=f"*{next(numbers)}")])


def spend(core, session, tokens=0, cost=None):
    """As if the running turn had had such an answer."""
    state = core.core.sessions.get(session.id).state
    core.in_core(state.launch.count_usage, Charge("reported", tokens, cost))
    core.in_core(state.save_usage, state.launch)


@pytest.mark.usefixtures("endless")
@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--max-steps=3", "cap on model requests: 3"),
        ("--max-cost=0.02", "cost cap of $0.02"),
        ("--max-time=0.02", "time cap of 0.02 min"),
    ],
)
def test_a_cap_on_the_command_line_exits_with_1(oarlock, model, option, words):
    ran = oarlock("run", option, "Work")
    assert (ran.returncode, words in ran.stderr) == (1, True), ran.stderr
    assert "steps" not in option or len(model.requests) == 3


def test_a_time_cap_ends_a_running_command_but_waiting_is_free(own_env, model, project):
    with CoreThread(model, clock := MockClock(rate=1)) as core:
        session = core.session(project, mode="ask")
        model.add(Reply(calls=[Call("bash", command="touch begun; sleep 600")]))
        start(session, caps={"minutes": 1})
        session.prompt()
        core.in_core(clock.jump, 3600)
        session.approve()
        until((project / "begun").exists)
        core.in_core(clock.jump, 60)
        assert session.wait()["problem"]["code"] == "cap_minutes"


@pytest.mark.usefixtures("endless")
def test_sub_agents_count_against_their_leads_cap(session, model):
    spawns = [Call("spawn_agent", task_name=name, message=name, role="explorer") for name in "ab"]
    model.add(Reply(calls=spawns))
    endless = model.responder
    model.responder = lambda r: Reply("Waiting.") if opening(r) == "Work" else endless(r)
    start(session, caps={"steps": 12})
    assert session.wait()["problem"] == {"code": "cap_steps", "params": {"limit": "12"}}
    assert 12 <= len(model.requests) <= 14  # Each may have had one request under way.


@pytest.mark.parametrize(
    ("cap", "limit", "spent"),
    [("cost", 20, {"cost": 20}), ("tokens", 50e6, {"tokens": 50_000_000})],
)
def test_by_default_a_turn_pauses_to_ask(core, session, model, release, cap, limit, spent):
    listing = Reply("Look", [Call("list")], hold=release)
    model.add(listing, Reply(calls=[Call("ask_user", questions=[{"question": "Well?"}])]))
    start(session, detached=True)
    until(lambda: model.requests)
    spend(core, session, **spent)
    release.set()
    asked = session.approve()
    assert (asked["cap"], asked["limit"], asked["more"]) == (cap, limit, limit)
    question = until(lambda: session.prompt()["kind"] == "question" and session.prompt())
    spend(core, session, **spent)
    session.call("prompt.answer", prompt_id=question["id"], answers=["Yes"])
    assert session.approve("deny")["limit"] == 2 * limit
    assert (session.wait()["problem"]["code"], len(model.requests)) == (f"cap_{cap}", 2)
    assert session.wait()["outcome"] == "cancelled"


def test_a_steering_message_that_is_withdrawn_at_a_cap_costs_no_request(
    core, session, model, release
):
    model.add(Reply("Done.", hold=release))
    start(session, detached=True)
    until(lambda: model.requests)
    spend(core, session, cost=20)
    session.send("Also this", request_id="late", when_busy="steer")
    release.set()
    session.prompt()
    session.call("turn.withdraw", request_id="late")
    session.approve()
    assert (session.wait()["outcome"], len(model.requests)) == ("completed", 1)


@pytest.mark.usefixtures("at_noon")
def test_one_answer_lifts_the_days_cap_for_all_and_nobody_to_ask_ends_it(
    core, project, model, release, oarlock
):
    model.add(Reply("Costly", hold=release))
    start(spender := core.session(project))
    until(lambda: model.requests)
    spend(core, spender, cost=100)
    release.set()
    spender.wait()
    ran = oarlock("run", "Work")
    assert (ran.returncode, "today's cost cap of $100" in ran.stderr) == (1, True)

    model.responder = lambda request: Reply("Done.")
    for session in (sessions := [core.session(project) for _ in range(3)]):
        start(session, detached=True)
        assert session.prompt()["cap"] == "day_cost"
    sessions[0].approve()
    until(lambda: all(not session.status()["activity"] for session in sessions))
    assert [session.wait()["outcome"] for session in sessions] == ["completed"] * 3
    assert core.call("inbox.list")["day_cost"] > 100


@pytest.mark.usefixtures("endless")
def test_the_window_goes_on_under_the_caps_of_the_command_line(own_env, model, project, oarlock):
    make_repository(project, {"a": "a\n"})
    with CoreThread(model, kind="window") as core:
        session = core.session(project)
        oarlock("run", "--session", session.id, "--max-steps=2", "Work")
        session.call("turn.resume", request_id="again")
        assert (session.wait()["problem"]["code"], len(model.requests)) == ("cap_steps", 4)

        endless, board = model.responder, BoardClient(core, project)
        task, model.responder = board.add("Work"), endless
        oarlock("task", "run", task.id, "--max-steps=2")
        board.start(task)
        assert (task.settle(), len(model.requests)) == ("failed", 8)
        (ending,) = (i["ending"] for i in core.call("inbox.list")["items"] if i["task_id"])
        assert ending["cost"] == task.cost  # Of both runs.
        task.call("task.edit", caps={"steps": 3})
        board.start(task)
        assert (task.settle(), len(model.requests)) == ("failed", 11)


def test_a_cap_that_lies_far_behind_asks_once(core, session, model, release):
    model.add(Reply("Look", [Call("list")], hold=release), Reply("Done."))
    start(session, detached=True)
    until(lambda: model.requests)
    spend(core, session, cost=70)
    release.set()
    assert session.approve()["limit"] == 20
    until(lambda: not session.status()["activity"], "the turn to end unasked")
    assert session.wait()["outcome"] == "completed"


def test_400_different_failing_commands_are_stopped(model, oarlock):
    model.add(*(Reply(calls=[Call("bash", command=f"exit 1 # {n}")]) for n in range(400)))
    ran = oarlock("run", "Work")
    assert (ran.returncode, "every call failed" in ran.stderr, len(model.requests)) == (1, True, 50)


def test_a_cost_cap_that_cannot_be_kept_is_refused(core, project, model):
    start(session := core.session(project, model="unpriced-model"), caps={"cost": 1})
    assert (session.wait()["problem"]["code"], model.requests) == ("cap_needs_price", [])
    with pytest.raises(Refusal, match="must be above 0"):
        start(session, caps={"steps": 0})


def test_a_tasks_cap_covers_all_its_turns(core, project, model):
    board = BoardClient(core, make_repository(project, {"a.txt": ""}))
    task = board.add("Fix", *[Reply("Done.")] * 4, checks=["false"], caps={"steps": 2})
    board.start(task)
    assert (task.settle(), task.problem["code"], len(model.requests)) == ("failed", "cap_steps", 2)
    assert task.cause == "cap_steps"


def test_a_task_that_asks_gives_up_its_slot_and_then_goes_first(core, project, release):
    board = BoardClient(core, make_repository(project, {"a.txt": ""}))
    core.call("board.set_limit", limit=1)
    asking = board.add("Asking", *shell("touch made"))
    second, third = (
        board.add("Second", Reply("Done.", hold=release)),
        board.add("Third", Reply("Ok")),
    )
    board.start(asking, second, third, mode="ask", detached=True)
    second.reach("running")
    assert (asking.state, third.state) == ("waiting", "queued")
    asking.session.approve()
    assert until(lambda: asking.wait)["reason"] == "slot"
    release.set()
    assert [task.settle() for task in (asking, second, third)] == ["ready"] * 3
    assert [opening(r) for r in core.model.requests] == ["Asking", "Second", "Asking", "Third"]


def test_what_was_refused_is_reported_at_the_end(core, project, model, oarlock):
    make_repository(project, {"a.txt": ""})
    question = Call("ask_user", questions=[{"question": "Which colour?"}])
    model.add(Reply(calls=[Call("bash", command="touch one"), question]), Reply("Done."))
    ran = oarlock("run", "--mode", "ask", "Work")
    report = ran.stderr.partition("Refused, as nobody was there to answer:\n")[2]
    assert (ran.returncode, report) == (0, "› bash touch one\n› ask_user Which colour?\n")

    task = BoardClient(core, project).add("Alone", *shell("touch two"), refuse_when_away=True)
    oarlock("task", "run", "--detach", "--mode", "ask", task.id)
    assert (task.settle(), task.refused) == ("ready", [{"tool": "bash", "subject": "touch two"}])
    assert "Refused: bash touch two" in oarlock("status").stdout


def test_with_a_window_open_a_question_is_refused_after_five_minutes(own_env, model, project):
    with CoreThread(model, clock := MockClock(rate=1), kind="window") as core:
        core.call("settings.update", refuse_when_away=True)
        (session := core.session(project, mode="ask")).begin(Call("bash", command="touch made"))
        session.prompt()
        core.in_core(clock.jump, 280)
        assert session.status()["prompts"]
        core.in_core(clock.jump, 21)
        until(lambda: not session.status()["activity"])
        assert session.wait()["refused"] == [{"tool": "bash", "subject": "touch made"}]


def test_with_no_window_questions_and_endings_reach_the_desktop_and_the_users_command(
    env, model, oarlock, tmp_path
):
    told, title = tmp_path / "told", "Fix $(touch owned) <b>"
    with notification_service() as (address, shown):
        env |= {"DBUS_SESSION_BUS_ADDRESS": address, "LANG": "zh_CN.UTF-8"}
        oarlock("settings", "notify_command", f'echo "$OARLOCK_TITLE: $OARLOCK_BODY" >> {told}')
        model.add(*shell("touch '<made>'"))
        oarlock("run", "--detach", "--mode", "ask", title)
        until(lambda: len(shown) == 1)
        oarlock("answer", "allow")
        until(lambda: len(shown) == 2)
    assert [summary for summary, _ in shown] == [title, title]
    assert shown[0][1].endswith("touch '&lt;made&gt;'")
    assert (
        told.read_text()
        == f"{title}: {shown[0][1].split()[0]}\ntouch '<made>'\n{title}: {shown[1][1]}\n"
    )
    assert not shown[1][1].isascii()
