import json
import threading
from pathlib import Path

import pytest
from tests.support.driver import CoreProcess, CoreThread, Refusal, until
from tests.support.requests import Conversations
from tests.support.resident import crash_core

from oarlock_core.protocol.stamps import DAY_MS
from oarlock_core.scripted import Call, Failure, Reply
from oarlock_core.store.requests import Chain, SentRequest
from oarlock_core.traces.storage import Tables

BUSY = Failure(529, headers={"retry-after": "0"})


def runs(core, **filters):
    return core.call("run.list", day_start=0, **filters)["runs"]


def latest(core):
    return core.call("run.get", run_id=runs(core)[0]["id"])


def of_kind(detail, kind):
    return [span for span in detail["spans"] if span["kind"] == kind]


def about(core, method, detail, span, **more):
    return core.call(method, run_id=detail["run"]["id"], span_id=span["id"], **more)


def bodies(core):
    details = [core.call("run.get", run_id=run["id"]) for run in reversed(runs(core))]
    payloads = [
        about(core, "run.payload", detail, span, part="request", whole=True)
        for detail in details
        for span in of_kind(detail, "model")
    ]
    return [payload["sections"][0]["text"].encode() for payload in payloads]


def test_every_call_has_a_span_with_its_facts(core, project, model):
    session = core.session(project, mode="ask")
    calls = [Call("bash", command="ls"), Call("bash", command="touch a; exit 3"), Call("nope")]
    model.add(BUSY, Reply("Looking", calls), Reply("Done."))
    session.send("Look around")
    session.approve()
    session.wait()
    detail = latest(core)
    run, (first, second), tools = detail["run"], of_kind(detail, "model"), of_kind(detail, "tool")
    assert (run["status"], run["model_calls"], run["tool_calls"]) == ("completed", 2, 3)
    assert (run["turn"], run["prompt"]) == (1, "Look around")
    assert run["tokens"] == session.status()["totals"]["tokens"]
    assert run["cost"] == pytest.approx(first["cost"] + second["cost"])
    assert detail["completeness"] == {"recorded": 5, "expected": 5}
    assert first["attributes"]["attempts"] == 2
    assert first["attributes"]["request_id"].startswith("req_")
    assert first["first_token_ms"] > 0
    assert second["usage"]["cache_read"] > 0
    assert {tool["parent_id"] for tool in tools} == {first["id"]}
    assert [tool["permission"] for tool in tools] == ["allowed", "approved", None]
    assert [tool["status"] for tool in tools] == ["completed", "failed", "failed"]
    expected = {"sandboxed": True, "exit_code": 3, "files_changed": 1, "permission_reason": "mode"}
    assert expected.items() <= tools[1]["attributes"].items()
    assert "approval_wait_ms" in tools[1]["attributes"]
    assert core.call("run.get", run_id=run["id"], skip=4) == detail | {"spans": [second]}


def test_an_approval_shows_while_the_call_still_runs(core, project):
    session = core.session(project, mode="ask")
    session.begin(Call("bash", command="touch a; sleep 600"))
    session.prompt()
    assert of_kind(latest(core), "tool")[0]["permission"] is None
    session.approve()
    until(lambda: of_kind(latest(core), "tool")[0]["permission"] == "approved")
    assert of_kind(latest(core), "tool")[0]["status"] == "running"


def test_a_denied_call_is_no_failure_and_never_ran(core, project):
    session = core.session(project, mode="ask")
    session.begin(Call("bash", command="touch a"))
    session.approve("deny")
    session.wait()
    (tool,) = of_kind(latest(core), "tool")
    assert (tool["status"], tool["permission"], tool["problem"]) == ("cancelled", "denied", None)
    assert "sandboxed" not in tool["attributes"]


def test_every_request_comes_back_byte_for_byte_and_no_key_is_stored(core, session, model, env):
    trap = '中文 ,"cache_control":{"type":"ephemeral"}}]}'
    session.turn(trap, Reply("A " * 3000, [Call("list")], thinking="Hm"), Reply("One"))
    session.turn("Second", Reply("Two"))
    model.add(Reply("A summary"))
    session.call("session.compact")
    session.call("session.configure", model="claude-opus-5-6")
    session.turn("Third", Reply("Three"))
    assert bodies(core) == model.bodies
    stored = b"".join(path.read_bytes() for path in Path(env["OARLOCK_HOME"]).glob("traces.db*"))
    assert b"Third" in stored
    assert model.key.encode() not in stored


def test_a_chat_completions_request_comes_back_too(own_env, model, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", model.key)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    with CoreThread(model) as core:
        core.session(project, model="openai/gpt-test").run(Call("list"))
        assert len(model.bodies) == 2
        assert bodies(core) == model.bodies


def test_a_long_session_grows_linearly(own_env, model, project):
    steps = 120
    for number in range(steps):
        (project / f"{number}.txt").write_text(f"{number} " * 400)
    reads = [Reply(calls=[Call("read", path=f"{number}.txt")]) for number in range(steps)]
    with CoreThread(model) as core:
        core.session(project).turn("Read", *reads, Reply("Done."))
    size = Path(own_env["OARLOCK_HOME"], "traces.db").stat().st_size
    assert size < 2 * len(model.bodies[-1]) + 4096 * steps


def test_expiry_keeps_spans_and_what_later_requests_share(own_env, model, project):
    with CoreThread(model) as core:
        session = core.session(project)
        session.turn("Old", Reply("One"))
        session.turn("Rewound", Reply("Two"))
        entry = session.entries("user")[1]["id"]
        session.call("session.rewind", entry_id=entry, conversation=True, files=False)
        session.turn("New", Reply("Three"))
    tables = Tables(Path(own_env["OARLOCK_HOME"], "traces.db"))
    tables.database.run("UPDATE requests SET at = at - ? WHERE number < 3", 31 * DAY_MS)
    with CoreThread(model) as core:
        new, rewind, _, old = (core.call("run.get", run_id=run["id"]) for run in runs(core))
        (span,) = old["spans"]
        assert about(core, "run.payload", old, span, part="request")["state"] == "expired"
        kept = about(core, "run.payload", new, new["spans"][0], part="request")
        assert kept["sections"][0]["text"].encode() == model.bodies[2]
        assert (rewind["run"]["kind"], rewind["run"]["turn"]) == ("rewind", None)
    assert b"Rewound" not in b"".join(tables.database.column("SELECT data FROM pieces"))


def test_a_shorter_request_does_not_inherit_the_longer_ones_tail(tmp_path):
    tables, chain = Tables(tmp_path / "traces.db"), Chain()
    tables.database.run("PRAGMA foreign_keys = OFF")
    sent = [[b"a", b"b", b"c"], [b"a", b"b"], [b"x", b"b"], [b"x", b"b", b"b"]]
    for number, pieces in enumerate(sent):
        tables.requests.add(SentRequest("s", "r", str(number), 0, False, pieces), chain)
    stored = tables.requests.of_session("s")
    assert [tables.requests.body(request) for request in stored] == list(map(b"".join, sent))


def test_payloads_are_cut_until_asked_for_whole(core, session):
    session.turn("row\n" * 500, Reply("The answer", thinking="Hm"))
    detail = latest(core)

    def payload(part, **more):
        return about(core, "run.payload", detail, detail["spans"][0], part=part, **more)

    short, whole = payload("messages"), payload("messages", whole=True)
    assert (short["truncated"], whole["truncated"]) == (True, False)
    assert short["sections"][0]["text"].count("\n") == 199
    assert short["size"] == len(whole["sections"][0]["text"])
    assert payload("system")["sections"][0]["text"].startswith("You are Oarlock")
    assert payload("tools")["sections"][0]["label"] == "read"
    assert [section["text"] for section in payload("response")["sections"]] == ["Hm", "The answer"]


def test_a_cache_miss_names_the_first_change(core, session, model):
    def explanation():
        detail = latest(core)
        call = of_kind(detail, "model")[0]
        miss = about(core, "run.cache_miss", detail, call)
        assert call["missed_cache"] == (miss is not None)
        return miss

    session.turn("First", Reply("word " * 3000))
    assert explanation() is None
    session.turn("Second", Reply("Two"))
    assert explanation() is None
    session.call("session.configure", model="claude-opus-5-6")
    session.turn("Third", Reply("Three"))
    assert (explanation()["cause"], explanation()["after"]) == ("model", "claude-opus-5-6")
    model.cache = type(model.cache)()
    session.turn("Fourth", Reply("Four"))
    assert explanation()["cause"] == "unchanged"

    model.add(Reply("A summary"))
    session.call("session.compact")
    manual = latest(core)
    (compaction,), (summary,) = of_kind(manual, "compaction"), of_kind(manual, "model")
    assert (manual["run"]["kind"], manual["completeness"]) == ("compaction", None)
    assert summary["parent_id"] == compaction["id"]
    response = about(core, "run.payload", manual, summary, part="response")
    assert response["sections"][0]["text"] == "A summary"
    session.turn("Fifth", Reply("Five"))
    assert (explanation()["cause"], explanation()["subject"]) == ("message", "1")


def test_the_list_filters_pages_and_counts_all_runs(core, session, project):
    session.turn("Mend the 解析器", Reply("Done."))
    core.session(project).turn("100%", Failure(400))
    session.call("session.configure", title="Renamed")
    failed, done = runs(core)
    assert runs(core, status="failed") == [failed] == runs(core, query="%")
    assert failed["problem"]["code"] == "provider_rejected"
    for query in ("RENAMED", "解析", done["id"], done["turn_id"], session.id):
        assert runs(core, query=query) == [done]
    page = core.call("run.list", day_start=0, limit=1)
    assert (page["runs"], page["more"]) == ([failed], True)
    assert runs(core, before=failed["started_at"]) == [done]
    assert (page["today"]["runs"], page["today"]["success_rate"]) == (2, 0.5)
    assert core.call("run.list", day_start=failed["ended_at"])["today"]["success_rate"] is None


def test_a_spawn_links_to_the_childs_run(core, session, model, oarlock):
    spawn = Call("spawn_agent", task_name="scout", message="scout")
    lead = [Reply(calls=[spawn, Call("wait_agent")]), Reply("Done.")]
    model.responder = Conversations(lead=lead, scout=[Reply("Found.")])
    session.turn("lead")
    child, parent = runs(core)
    spans = of_kind(core.call("run.get", run_id=parent["id"]), "tool")
    assert (spans[0]["child_run_id"], child["lead_id"]) == (child["id"], session.id)

    (resource,) = json.loads(oarlock("trace", "--otlp").stdout)["resourceSpans"]
    exported = resource["scopeSpans"][0]["spans"]
    ((link,),) = filter(None, (span.get("links") for span in exported))
    assert link["traceId"] == child["id"]
    assert [span["name"] for span in exported if link.items() <= span.items()] == [
        "invoke_agent oarlock"
    ]


def test_the_chat_works_while_trace_storage_fails(own_env, model, project):
    broken = Path(own_env["OARLOCK_HOME"], "traces.db")
    broken.parent.mkdir()
    broken.write_text("not a database " * 100)
    with CoreThread(model) as core:
        session = core.session(project)
        assert session.run(Call("list"))["status"] == "ok"
        with pytest.raises(Refusal, match="storage_failed"):
            runs(core)
        broken.unlink()
        session.turn("Again", Reply("Yes."))
        assert bodies(core) == model.bodies[-1:]


def test_the_command_line_after_a_crash(env, model, project, oarlock):
    release = threading.Event()
    model.add(Reply("Listing", [Call("bash", command="ls")]), Reply("Half", hold=release))
    with CoreProcess(model, env) as core:
        core.session(project).send("Go")
        until(lambda: len(model.bodies) == 2 and len(latest(core)["spans"]) == 3)
        core.kill()
    release.set()
    waterfall = oarlock("trace").stdout.splitlines()
    assert waterfall[0].startswith("Turn 1")
    assert "interrupted" in waterfall[0]
    with CoreProcess(model, env) as core:  # Nothing took this turn up again.
        assert core.call("run.list", day_start=0)["today"]["success_rate"] == 0
    assert "bash ls, sandboxed" in waterfall[2]
    assert "request 2 claude-sonnet-5-6, interrupted" in waterfall[3]
    assert oarlock("trace", "--request", "1").stdout.encode() == model.bodies[0]
    assert oarlock("trace", "--request", "last").stdout.encode() == model.bodies[1]
    assert "this session has 2" in oarlock("trace", "--request", "3").stderr

    (resource,) = json.loads(oarlock("trace", "--otlp").stdout)["resourceSpans"]
    root, chat, tool, _ = resource["scopeSpans"][0]["spans"]
    names = ["invoke_agent oarlock", "chat claude-sonnet-5-6", "execute_tool bash"]
    assert [span["name"] for span in (root, chat, tool)] == names
    assert (chat["parentSpanId"], tool["parentSpanId"]) == (root["spanId"], chat["spanId"])
    attributes = {attribute["key"]: attribute["value"] for attribute in chat["attributes"]}
    assert int(attributes["gen_ai.usage.input_tokens"]["intValue"]) > 1000


def test_a_turn_that_outlives_a_crash_counts_as_it_ends(env, model, oarlock, release):
    model.add(Reply("Half", hold=release), Reply("Done."))
    oarlock("run", "--detach", "Go")
    until(lambda: "request 1" in oarlock("trace").stdout)
    crash_core(env)
    until(lambda: len(model.bodies) == 2)
    with CoreProcess(model, env) as core:
        until(lambda: [run["status"] for run in runs(core)] == ["completed", "interrupted"])
        assert core.call("run.list", day_start=0)["today"]["success_rate"] == 1
