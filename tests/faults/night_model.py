"""The night's model: it works slowly through a task, and keeps the bill that a provider would."""

import json
import re
import select
import shlex
import time

import genai_prices

from oarlock_core.scripted import Call, Reply

CHECKS = ["ruff check --isolated night", "python -m pytest -q -c /dev/null --noconftest night"]
REQUESTS_PER_TASK = 4
TEXT, CHUNK = "Working. " * 40, 9


def kind_of(number):
    """`careless` fails its checks once, `hopeless` always, and `curious` asks the user first."""
    if number % 33 == 30:
        return "hopeless"
    return {3: "careless", 7: "curious"}.get(number % 10, "plain")


def writing(number, after, right):
    """Its module imports those of the tasks that it comes after, so it needs their results."""
    imports = "".join(f"import step_{each}\n" for each in sorted(after, key=str))
    terms = [f"step_{each}.DEPTH" for each in after]
    depth = f"1 + max(0, {', '.join(terms)})" if terms else "1"
    module = f"{imports}\nDEPTH = {depth if right else f'-({depth})'}\n".lstrip()
    test = f"import step_{number}\n\n\ndef test_it():\n    assert step_{number}.DEPTH > 0\n"
    files = {f"night/step_{number}.py": module, f"night/test_step_{number}.py": test}
    writes = [f"printf %s {shlex.quote(text)} > {path}" for path, text in files.items()]
    return " && ".join(["mkdir -p night", *writes, "echo Wrote$((1 + 1))"])


class NightModel:
    """It reads where a task stands from the request alone, so a lost answer changes nothing."""

    def __init__(self, after, seconds_per_request):
        self._after, self._seconds = after, seconds_per_request

    def __call__(self, request):
        whole, last = json.dumps(request["messages"]), json.dumps(request["messages"][-1])
        number = int(re.search(r"Night step (\d+)", whole)[1])
        kind = kind_of(number)
        if "Tested2" in last:
            calls = []
        elif "Wrote2" in last:
            calls = [Call("bash", command=f"{CHECKS[1]} | tail -3; echo Tested$((1 + 1))")]
        elif len(request["messages"]) == 1:
            calls = [Call("grep", pattern="^class Session"), Call("read", path="README.md")]
        elif kind == "curious" and "Night answer" not in whole:
            options = [{"label": "Yes"}, {"label": "No"}]
            calls = [Call("ask_user", questions=[{"question": "Go on?", "options": options}])]
        else:
            right = kind != "hopeless" and (kind != "careless" or "The checks failed" in whole)
            calls = [Call("bash", command=writing(number, self._after[number], right))]
        chunks = (len(TEXT) + sum(len(call.json) for call in calls)) / CHUNK
        return Reply(TEXT, calls, chunk=CHUNK, delay=self._seconds / (chunks + 10))


class Bill:
    """The usage of each answer, as far as the server got in sending it. `reports` has the time at
    which each part of it was sent, and what that part cost."""

    def __init__(self, server):
        self.answers, self.reports = 0, []
        counted = self._counted

        class Handler(server.RequestHandlerClass):
            def stream(self, pieces, ends=True):
                super().stream(counted(pieces, self.connection), ends)

        server.RequestHandlerClass = Handler

    def _counted(self, pieces, connection):
        usage, billed = {}, 0
        for piece in pieces:
            # The first write to a client that has gone would still seem to succeed.
            if select.select([connection], [], [], 0)[0]:
                raise ConnectionResetError
            yield piece
            event = json.loads(piece.partition(b"data: ")[2])
            if event["type"] == "message_start":
                model, usage = event["message"]["model"], event["message"]["usage"]
                self.answers += 1
            elif event["type"] == "message_delta":
                usage.update(event["usage"])
            else:
                continue
            sent, whole = time.monotonic(), float(_price(model, usage))
            self.reports.append((sent, whole - billed))
            billed = whole

    @property
    def dollars(self):
        return sum(cost for _, cost in self.reports)

    def sent_around(self, moments):
        """The reports within a second of any of these, to explain a cost that differs."""
        return [
            f"${cost:.6f} at {1000 * (sent - moment):+.0f} ms from {name}"
            for moment, name in moments
            for sent, cost in self.reports
            if abs(sent - moment) < 1
        ]


def _price(model, usage):
    read, written = usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]
    counts = genai_prices.Usage(
        input_tokens=usage["input_tokens"] + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage["output_tokens"],
    )
    return genai_prices.calc_price(counts, model, provider_id="anthropic").total_price
