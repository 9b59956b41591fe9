import base64
import io

import pytest
from PIL import Image
from tests.support.driver import Refusal, until
from tests.support.repositories import write_files
from tests.support.requests import text_of, unmarked

from oarlock_core.scripted import Call, Failure, Reply

NOW = {"retry-after": "0"}


def png(width, height):
    data = io.BytesIO()
    Image.new("RGB", (width, height), "red").save(data, "PNG")
    return data.getvalue()


def test_the_first_request_is_small(session, model):
    session.turn("Hello", Reply("Hi"))
    assert len(model.bodies[0]) < 12_000


def test_the_prefix_only_grows(session, model, project):
    session.turn("One", Reply("Looking", [Call("list")], thinking="Hm"), Reply("Done", thinking=""))
    write_files(project, {"new.py": "", "AGENTS.md": "Use tabs."})
    session.call("session.configure", mode="ask")
    session.turn("Two", Reply("Yes"))
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert (earlier["system"], earlier["tools"]) == (later["system"], later["tools"])
        before = unmarked(earlier["messages"])
        assert unmarked(later["messages"])[: len(before)] == before
    assert all(fact in text_of(model.requests[-1]) for fact in ("Use tabs.", "Mode: ask", "Hm"))
    assert all(answer["usage"]["cache_read"] for answer in session.entries("assistant")[1:])


def test_several_calls_are_answered_in_order(session, project):
    write_files(project, {"a": "first", "b": "second"})
    edit = Call("edit", path="a", old_string="first", new_string="third")
    session.begin(Call("read", path="a"), Call("read", path="b"), edit, Call("read", path="a"))
    texts = [result["text"] for result in session.results()]
    assert texts == ["1\tfirst", "1\tsecond", "Edited a.", "1\tthird"]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (Reply("  \n", [Call("")]), "is not valid"),
        (Reply(calls=[Call("write", '{"path": "a", "content": "hal')]), "not a JSON object"),
        (Reply(calls=[Call("write", "[1]")]), "not a JSON object"),
        (Reply(calls=[Call("write", path="a")]), "missing required field `content`"),
        (Reply(calls=[Call("teleport")]), "no tool named teleport"),
        (Reply(calls=[Call("write", path="a", content="x")], stop_reason="max_tokens"), "cut off"),
        (
            Reply(
                calls=[Call("write", path="a", content="x")],
                stop_reason="schema_enforcement_failed",
            ),
            "did not follow its schema",
        ),
        (Reply(" "), "reply was empty"),
        (Reply(thinking="Only a thought"), "reply was empty"),
        (Reply("Half a", stop_reason="max_tokens"), "cut off by a length limit"),
    ],
)
def test_nothing_half_received_runs_and_the_model_is_told(session, model, project, reply, told):
    assert session.turn("Go", reply, Reply("Sorry."))["outcome"] == "completed"
    assert told in text_of(model.requests[1])
    assert list(project.iterdir()) == []


def test_the_other_stop_reasons(session, model):
    paused = session.turn("Go", Reply("One", stop_reason="pause_turn"), Reply("Two"))
    assert (paused["outcome"], len(model.bodies)) == ("completed", 2)
    assert session.turn("Go", Reply("End", stop_reason="stop_sequence"))["outcome"] == "completed"
    refusal = Reply("No", [Call("list")], stop_reason="refusal")
    assert session.turn("Go", refusal)["problem"]["code"] == "model_refused"
    endless = [Reply("More", stop_reason="max_tokens")] * 5
    assert session.turn("Go", *endless)["problem"]["code"] == "output_limit"


def test_a_failed_attempt_leaves_no_trace_in_the_answer(session, model):
    attempts = Failure(429, headers=NOW), Reply("Lost", cut=True), Reply("Whole")
    assert session.turn("Go", *attempts)["outcome"] == "completed"
    assert [a["blocks"][0]["text"] for a in session.entries("assistant")] == ["Whole"]
    assert len(set(model.bodies)) == 1


def test_a_retry_is_shown_and_can_be_stopped(session, model):
    model.add(Failure(529, "Overloaded", {"retry-after": "600"}))
    session.send("Go")
    retry = until(lambda: session.status()["activity"]["retry"])
    assert (retry["attempt"], retry["problem"]["code"]) == (2, "provider_busy")
    session.call("turn.stop")
    assert session.wait()["outcome"] == "cancelled"
    model.add(Reply("Back"))
    session.call("turn.resume", request_id="again")
    assert session.wait()["outcome"] == "completed"


def test_stop_keeps_the_text_so_far(session, model, release):
    model.add(Reply("So far", thinking="Hm", hold=release))
    session.send("Go")
    until(lambda: len((session.snapshot()["draft"] or {}).get("blocks", ())) == 2)
    session.call("turn.stop")
    (answer,) = session.entries("assistant")
    assert (answer["stop_reason"], answer["blocks"][1]["text"]) == ("interrupted", "So far")
    assert session.turn("Go on", Reply("Done"))["outcome"] == "completed"


def test_stop_in_a_call_closes_every_call(session, model):
    model.add(Reply(calls=[Call("bash", command="echo begun; sleep 600"), Call("list")]))
    session.send("Go")
    until(lambda: any(tool["output"] for tool in session.snapshot()["tools"]))
    session.call("turn.stop")
    first, second = session.results()
    assert (first["status"], second["status"]) == ("interrupted", "interrupted")
    assert "begun" in first["text"]
    assert session.turn("Go on", Reply("Done"))["outcome"] == "completed"


def test_a_loop_is_warned_then_stopped(session, model):
    model.responder = lambda request: Reply(calls=[Call("list")])
    assert session.turn("Go")["problem"] == {"code": "stuck_repeating", "params": {"tool": "list"}}
    assert ["keep making" in text_of(r) for r in model.requests] == [False] * 3 + [True] * 3


def test_rejected_thinking_is_set_aside_once(session, model):
    session.turn("One", Reply("Yes", thinking="A thought"))
    rejection = Failure(400, "Invalid `signature` in `thinking` block")
    assert session.turn("Two", rejection, Reply("Fine", thinking="New"))["outcome"] == "completed"
    assert [entry["what"] for entry in session.entries("set_aside")] == ["thinking"]
    assert "A thought" not in text_of(model.requests[-1])
    assert session.turn("Three", rejection, rejection)["problem"]["code"] == "provider_rejected"


def test_a_huge_image_is_scaled_and_a_rejected_one_set_aside(core, session, model):
    image = core.call("image.add", name="/home/me/huge.png", data=png(9000, 900))
    assert (image["width"], image["height"]) == (2000, 200)
    session.turn("", Failure(400, "Could not process image"), Reply("Fine"), images=[image])
    sent = model.requests[0]["messages"][0]["content"][-1]["source"]["data"]
    assert sent == core.call("image.get", hash=image["hash"])
    assert Image.open(io.BytesIO(base64.b64decode(sent))).size == (2000, 200)
    assert sent not in text_of(model.requests[1])
    assert [entry["what"] for entry in session.entries("set_aside")] == ["images"]
    assert "huge.png" not in session.call("session.export", format="json")


@pytest.mark.parametrize("data", [b"", b"not an image", png(300, 300)[:200]])
def test_an_unreadable_image_is_named(core, data):
    with pytest.raises(Refusal, match=r"image_unreadable.*cat\.png"):
        core.call("image.add", name="cat.png", data=data)


def test_a_plan_is_stored_where_it_began(session):
    def plan(*statuses):
        steps = [{"step": f"Step {n}", "status": status} for n, status in enumerate(statuses)]
        return Call("update_plan", plan=steps)

    session.begin(plan("in_progress", "pending"), plan(), plan("completed", "in_progress"))
    first = session.results()[0]
    stored = session.snapshot()["plan"]
    assert (stored["anchor"], stored["updates"]) == (first["call_id"], 1)
    assert [step["status"] for step in stored["steps"]] == ["completed", "in_progress"]


def test_a_question_waits_for_its_answer(session):
    session.begin(Call("ask_user", questions=[{"question": "Which?", "options": ["A", "B"]}]))
    prompt = session.prompt()
    with pytest.raises(Refusal, match="bad_params"):
        session.call("prompt.answer", prompt_id=prompt["id"], answers=[])
    session.call("prompt.answer", prompt_id=prompt["id"], answers=["Neither"])
    assert session.results()[0]["text"] == "Which?\n→ Neither"
    with pytest.raises(Refusal, match="prompt_gone"):
        session.call("prompt.answer", prompt_id=prompt["id"], answers=["A"])
