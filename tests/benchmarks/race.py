"""Runs Oarlock, pi and Codex on the same scripted work. Start it in an empty network namespace."""

import contextlib
import fcntl
import itertools
import json
import re
import shutil
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

from tests.support.processes import descendants
from tests.support.repositories import make_repository, write_files
from tests.support.resident import resident_pids

from oarlock_core.scripted import Call, Reply

from .figures import Bench, Place
from .pacer import Pacer, as_messages, as_responses

PEERS = Path(__file__).parent / "peers/node_modules/.bin"
ROUNDS = 5
CODEX_FEATURES = ("apps", "plugins", "remote_plugin", "api_key_model_discovery")
CODEX_FEATURES += ("model_catalog_lookup", "daemon_auto_start")


def cold_oarlock(place, url):
    del place.env["CI"]  # The core stays, as on a user's machine.
    return ["oarlock", "run", "go"]


def oarlock(place, url):
    """With the core up: it has served one turn, in another folder and against another server."""
    command = cold_oarlock(place, url)
    with Pacer([Reply("Done.")], as_messages) as other:
        env = place.env | {"ANTHROPIC_BASE_URL": other.url}
        subprocess.run(command, cwd=env["HOME"], env=env, capture_output=True, check=True)
    return command


def pi(place, url):
    settings = {"providers": {"anthropic": {"baseUrl": url}}}
    write_files(Path(place.env["HOME"]), {".pi/agent/models.json": json.dumps(settings)})
    place.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}
    return [
        shutil.which("node"),
        PEERS / "pi",
        "-p",
        "--model",
        "anthropic/claude-sonnet-4-6",
        "go",
    ]


def codex(place, url):
    provider = f'name = "p", base_url = "{url}/v1", env_key = "KEY", wire_api = "responses"'
    settings = [
        'model = "gpt-5.5"',
        'model_provider = "p"',
        f"model_providers.p = {{ {provider} }}",
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        *(f"features.{name} = false" for name in CODEX_FEATURES),
    ]
    write_files(Path(place.env["HOME"]), {".codex/config.toml": "\n".join(settings)})
    place.env["KEY"] = Pacer.key
    return [shutil.which("node"), PEERS / "codex", "exec", "go"]


def memory_of(place, processes):
    """The sum of the peaks of those processes, a resident core, and all their descendants."""
    roots = [*(process.pid for process in processes), *resident_pids(place.env)]
    pids = {*roots, *(pid for root in roots for pid in descendants(root))}
    return sum(map(peak_mebibytes, pids))


def peak_mebibytes(pid):
    with contextlib.suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(peak[1]) / 1024
    return 0  # It has just ended.


def eight_at_once(agent, count):
    """Eight turns of that many reads. Memory is read when all have come to their last request."""
    replies = [Reply(calls=[Call("read", path=f"{n}.py")], chunk=999) for n in range(count)]
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(Pacer([*replies, Reply("Done.")], as_messages)) for _ in range(8)
        ]
        place, processes, memory = stack.enter_context(Bench().place(servers[0])), [], []
        make_repository(place.project, {f"{n}.py": "value = 1\n" * 40 for n in range(count)})
        all_there = threading.Barrier(8, lambda: memory.append(memory_of(place, processes)))
        for number, server in enumerate(servers):
            server.meanwhile = lambda last: last and all_there.wait()
            (home := place.root / f"home{number}").mkdir()
            env = place.env | {"ANTHROPIC_BASE_URL": server.url}
            own = Place(place.root, place.project, env | {"HOME": str(home)})
            command = agent(own, server.url)
            quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
            processes.append(subprocess.Popen(command, cwd=place.project, env=own.env, **quiet))
        assert [process.wait(600) for process in processes] == [0] * 8
    return {"memory": memory[0]}


def run(agent, calls, answer, files=0):
    """Fails unless the agent did all the work."""
    replies = [*(Reply(calls=[call], chunk=999) for call in calls), answer]
    encode = as_responses if agent is codex else as_messages
    with Pacer(replies, encode) as server, Bench().place(server) as place:
        texts = {f"{n}.py": f"# content of {n}\n" + "value = 1\n" * 40 for n in range(files)}
        make_repository(place.project, texts)
        command, memory = agent(place, server.url), []
        output, errors = place.root / "output", place.root / "errors"
        server.meanwhile = lambda last: (
            last and calls and memory.append(memory_of(place, [process]))
        )
        launched = time.perf_counter()
        # Reading a pipe here would hold up the server's thread.
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            process = subprocess.Popen(command, cwd=place.project, env=place.env, **streams)
        process.wait()
        ended, exchanges = time.perf_counter(), server.exchanges
        output, errors = output.read_bytes(), errors.read_bytes()
    assert answer.text.strip().encode() in output, (agent.__name__, errors[-2000:])
    assert exchanges[-1].body.count(b"# content of") == len(calls), exchanges[-1].body[-2000:]
    pairs = list(itertools.pairwise(exchanges))
    return {
        "launch": exchanges[0].received - launched,
        "steps": [later.received - earlier.answered for earlier, later in pairs],
        "unsent": [later.begun - earlier.answered for earlier, later in pairs],
        "exit": ended - exchanges[-1].received,
        "memory": max(memory, default=0),
    }


def reads(agent, count):
    calls = [Call("read", path=f"{n}.py") for n in range(count)]
    return run(agent, calls, Reply("Done."), count)


def commands(agent, count):
    name, key = ("exec_command", "cmd") if agent is codex else ("bash", "command")
    calls = [Call(name, **{key: f"cat {n}.py"}) for n in range(count)]
    return run(agent, calls, Reply("Done."), count)


def deltas(agent, count):
    return run(agent, [], Reply("word " * count, chunk=5))


def race(work, agents, count, rounds=ROUNDS):
    """The agents take turns, so that a busy moment falls on all of them."""
    results = [[work(agent, count) for agent in agents] for _ in range(rounds)]
    return {agent.__name__: [row[n] for row in results] for n, agent in enumerate(agents)}


def raise_loopback():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, 0x8914, struct.pack("16sH14x", b"lo", 0x41))  # SIOCSIFFLAGS: up


if __name__ == "__main__":
    raise_loopback()
    scale = int(sys.argv[1])
    rounds = ROUNDS if scale == 1 else 1
    results = {
        "reads": race(reads, [oarlock, pi], 100 * scale, 3 * rounds),  # The least steady.
        "launch": race(reads, [cold_oarlock, pi], 1, rounds),
        "eight": race(eight_at_once, [cold_oarlock, pi], 20, min(rounds, 3)),
        "long": race(reads, [oarlock, pi], 1000, rounds),
        "commands": race(commands, [oarlock, codex], 100 * scale, min(rounds, 3)),
        "deltas": race(deltas, [oarlock, pi, codex], 20_000 * scale, rounds),
    }
    json.dump(results, sys.stdout)
