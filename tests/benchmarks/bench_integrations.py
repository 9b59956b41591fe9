"""What another wire format, an MCP server and an external agent cost in Oarlock itself."""

import json
import os
import statistics
import time
from pathlib import Path

from tests.support.driver import CoreProcess
from tests.support.peers import actor, everything, write_servers

from oarlock_core.scripted import Call, Reply, ScriptedServer

from .figures import Figure


def seconds(session, text, *steps):
    started = time.perf_counter()
    assert session.turn(text, *steps)["outcome"] == "completed"
    return time.perf_counter() - started


def measure(bench):
    with ScriptedServer(window=10**8) as model, bench.place(model) as place:
        openai = {"OPENAI_API_KEY": model.key, "OPENAI_BASE_URL": f"{model.url}/v1"}
        with CoreProcess(model, place.env | openai) as core:
            deltas, took = 20_000 * bench.scale, {}
            for name in ("claude-sonnet-5-6", "openai/gpt-scripted"):
                session = core.session(place.project, model=name)
                seconds(session, "Warm up", Reply("Hello."))
                took[name] = seconds(session, "Go", Reply("word " * deltas, chunk=5))
            anthropic, chat = took.values()
            yield Figure(f"{deltas:,} deltas, OpenAI format", chat, "s", anthropic, "Anthropic's")

            write_servers(Path(place.env["OARLOCK_HOME"], "mcp.json"), all=everything())
            session = core.session(place.project, mode="unrestricted")
            yield Figure(
                "First turn, starting an MCP server", seconds(session, "Hi", Reply(".")), "s"
            )
            session.begin(*(Call("mcp__all__echo", message=str(n)) for n in range(50)))
            results = session.results()
            assert {result["status"] for result in results} == {"ok"}
            median = statistics.median(result["duration_ms"] for result in results)
            yield Figure("An MCP call with its snapshots, median", median, "ms")

            core.call("external.save", agent=actor(os.devnull))
            session = core.session(place.project, model="agent/actor")
            seconds(session, "Warm up")
            short = json.dumps([["say", "Hello."]])
            turns = [seconds(session, short) * 1000 for _ in range(9)]
            yield Figure("A short turn of a running agent, median", statistics.median(turns), "ms")
