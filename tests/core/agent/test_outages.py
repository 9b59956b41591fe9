"""Providers that are down or limit their rate, at real lengths, on a clock that a test can move."""

import gc
import time
import uuid

import pytest
from tests.support.board import BoardClient
from tests.support.driver import CoreThread, until
from tests.support.repositories import make_repository
from tests.support.wires import add_provider, session_on
from trio.testing import MockClock

from oarlock_core.scripted import Call, Failure, Reply, ScriptedServer


@pytest.fixture
def clock():
    return MockClock(rate=1)


@pytest.fixture
def core(own_env, model, clock):
    with CoreThread(model, clock) as client:
        yield client


def send_detached(session, text="Work"):
    session.call(
        "turn.start", message={"request_id": uuid.uuid4().hex, "text": text}, detached=True
    )


def skip_to_next_probe(core, clock):
    """Returns once that probe has been answered, one way or the other."""

    def outage():
        return next(iter(core.core.services.outages._outages.values()), None)

    if found := core.in_core(outage):
        due = found.probe_at
        core.in_core(lambda: clock.jump(max(0, due - clock.current_time())))
        until(lambda: core.in_core(outage) is not found or found.probe_at != due, "the probe")


@pytest.mark.parametrize(
    ("failure", "seconds"),
    [(Failure(503), 660), (Failure(429, headers={"retry-after": "901"}), 900)],
)
def test_twelve_tasks_wait_with_one_probe_and_all_finish(
    core, model, project, clock, failure, seconds
):
    board = BoardClient(core, make_repository(project, {"a.txt": ""}))
    tasks, probes, began = [board.add(f"Task {n}") for n in range(12)], [], None

    def respond(request):
        probes.append(clock.current_time())
        return failure if began is None or probes[-1] < began + seconds else Reply("Done.")

    model.responder = respond
    board.start(*tasks, detached=True)

    def states():
        return sorted(item["state"] for item in core.call("inbox.list")["items"])

    until(lambda: states() == ["queued"] * 8 + ["waiting"] * 4, "the first four to wait")
    wait = tasks[0].wait
    assert (wait["reason"], wait["subject"]) == ("provider", "Anthropic")
    assert wait["resume_at"] > time.time() * 1000 - 5000
    core.in_core(setattr, clock, "rate", 0)  # A slow machine must not widen the gaps.
    first, began = len(probes), probes[0]
    while clock.current_time() < began + seconds:
        assert states().count("queued") == 8
        skip_to_next_probe(core, clock)
    skip_to_next_probe(core, clock)
    core.in_core(setattr, clock, "rate", 1)
    assert [task.settle() for task in tasks] == ["ready"] * 12

    failed = [at for at in probes[first:] if at < began + seconds]
    if failure.status == 429:
        assert failed == []
    else:
        early = [at for at in failed if at < began + 60]
        assert max(later - earlier for earlier, later in zip(early, failed[1:], strict=False)) <= 10
        assert len(failed) < 40


def test_an_address_that_has_answered_is_waited_for_even_by_the_next_core(own_env, model, project):
    with CoreThread(model) as core:
        (session := core.session(project)).turn("One", Reply("Yes."))
    model.go_down()
    with CoreThread(model, clock := MockClock(rate=1)) as core:
        send_detached(session := core.attach(session.id))
        until(lambda: session.status()["activity"]["wait"])
        for _ in range(12):
            skip_to_next_probe(core, clock)
        assert session.status()["activity"]["wait"]["problem"]["code"] == "provider_unreachable"
        model.add(Reply("Back."))
        model.come_up()
        skip_to_next_probe(core, clock)
        assert session.wait()["outcome"] == "completed"


def test_detached_work_gives_up_after_a_day(core, session, model, clock):
    model.responder, began = (lambda request: Failure(529)), clock.current_time()
    send_detached(session)
    until(lambda: session.status()["activity"]["wait"])
    gc.freeze()  # The core collects after each jump, and the SDK is loaded by now.
    while session.status()["activity"]:
        skip_to_next_probe(core, clock)
    assert 86_400 <= clock.current_time() - began < 86_400 + 600
    assert session.wait()["outcome"] == "failed"


def test_attached_work_ends_in_bounded_time(core, session, model, clock):
    model.responder = lambda request: Failure(529)
    session.send("Work")
    while activity := session.status()["activity"]:
        if activity["retry"]:
            core.in_core(clock.jump, 10)
    assert (session.wait()["outcome"], len(model.requests)) == ("failed", 10)


def test_a_wrong_key_or_address_fails_detached_work_at_once(core, project, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    send_detached(session := core.session(project))
    assert session.wait()["problem"]["code"] == "key_rejected"
    model.go_down()
    send_detached(session)
    assert session.wait()["problem"]["code"] == "provider_unreachable"


def test_another_requests_answer_does_not_cut_a_retry_after_short(core, project, model, clock):
    limited, other = core.session(project), core.session(project)
    model.add(Failure(429, headers={"retry-after": "120"}))
    send_detached(limited)
    until(lambda: limited.status()["activity"]["wait"])
    for _ in range(3):
        assert other.turn("Go", Reply("Ok"))["outcome"] == "completed"
    assert len(model.requests) == 4
    assert limited.status()["activity"]["wait"]["resume_at"] > time.time() * 1000
    model.add(Reply("At last"))
    core.in_core(clock.jump, 120)
    assert limited.wait()["outcome"] == "completed"


def test_a_request_that_always_fails_holds_no_other_back(core, project, model):
    model.responder = lambda request: (
        Failure(500) if "Poison" in str(request["messages"]) else Reply("Ok")
    )
    model.add(Failure(500), Failure(500))
    poisoned, sound = core.session(project), core.session(project)
    send_detached(poisoned, "Poison")
    send_detached(sound)
    assert sound.wait()["outcome"] == "completed"
    assert until(lambda: poisoned.status()["activity"]["wait"])["reason"] == "provider"


@pytest.mark.parametrize("change", ["switch", "move", "remove"])
def test_a_waiting_turn_follows_its_model_and_provider(core, project, model, change):
    session = session_on(core, project, "responses")
    model.add(Failure(429, headers={"retry-after": "9000"}))
    send_detached(session)
    until(lambda: session.status()["activity"]["wait"])
    with ScriptedServer() as other:
        other.add(Reply("Done."))
        if change == "remove":
            core.call("provider.remove", id="mine")
            assert session.wait()["problem"]["code"] == "provider_removed"
        else:
            add_provider(core, other, id="mine" if change == "move" else "spare", wire="responses")
            if change == "switch":
                session.call("session.configure", model="spare/gpt-5.5")
            assert session.wait()["outcome"] == "completed"
    assert (len(model.bodies), len(other.bodies)) == (1, change != "remove")


def test_a_removed_provider_gets_no_further_step(core, project, model):
    session = session_on(core, project, "openai", mode="ask")
    session.begin(Call("write", path="a", content="a"))
    session.prompt()
    core.call("provider.remove", id="mine")
    session.approve()
    assert (session.wait()["problem"]["code"], len(model.bodies)) == ("provider_removed", 1)


def test_a_summary_that_is_retried_moves_to_the_chosen_model(core, project, model):
    session = session_on(core, project, "openai")
    for number in range(4):
        session.turn(f"Turn {number} " + "long " * 3000, Reply("Yes."))

    def switch_and_fail(request):
        session.call("session.configure", model="claude-opus-5-6")
        return Failure(503)

    model.add(switch_and_fail, Reply("The summary."))
    session.call("session.compact")
    session.wait()
    assert model.requests[-1]["model"] == "claude-opus-5-6"
    assert "The summary." in session.entries("compaction")[0]["summary"]
