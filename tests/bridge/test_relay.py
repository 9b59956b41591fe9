import json
import queue
import threading
from types import SimpleNamespace

import pytest
from tests.support.driver import PATIENCE_S
from webview.util import js_bridge_call

from oarlock_bridge.outbox import Outbox
from oarlock_bridge.relay import HostError, Relay, sealed_api

TOKEN = "0123abcd"


def window_around(receive):
    api = sealed_api(receive)
    return SimpleNamespace(_functions={}, _js_api=api, evaluate_js=lambda script: None)


class Line:
    def __init__(self, **services):
        self.replies = queue.SimpleQueue()
        self.relay = Relay(TOKEN, services, self.replies.put)

    def post(self, service, **params):
        call = {"token": TOKEN, "id": service, "service": service, "params": params}
        js_bridge_call(window_around(self.relay.receive), "rpc", [json.dumps(call)], "")

    def call(self, service, **params):
        self.post(service, **params)
        return self.replies.get(timeout=PATIENCE_S)


def test_results_and_failures_become_replies():
    def refuse():
        raise HostError("no_browser", url="u")

    line = Line(echo=lambda text: text, refuse=refuse)
    assert line.call("echo", text="中") == {"kind": "reply", "id": "echo", "result": "中"}
    assert line.call("refuse")["problem"] == {"code": "no_browser", "params": {"url": "u"}}
    assert line.call("unknown")["problem"]["code"] == "host_failed"
    assert line.call("echo", wrong=1)["problem"]["code"] == "host_failed"


def test_a_waiting_service_holds_up_no_other():
    release = threading.Event()
    line = Line(dialog=release.wait, ping=lambda: None)
    line.post("dialog")
    assert line.call("ping")["id"] == "ping"
    release.set()
    assert line.replies.get(timeout=PATIENCE_S)["id"] == "dialog"


@pytest.mark.parametrize("token", ["", "0123abce", "中", None, 7, [TOKEN]])
def test_a_call_without_the_token_is_ignored(token, caplog):
    line = Line(ping=lambda: None)
    line.relay.receive(json.dumps({"token": token, "id": 1, "service": "ping", "params": {}}))
    assert "Ignored a call" in caplog.text
    assert line.call("ping")["id"] == "ping"


@pytest.mark.parametrize("text", ["", "{", "[]", "null", "{}", None, {"token": TOKEN}])
def test_a_malformed_call_is_ignored(text, caplog):
    Line().relay.receive(text)
    assert "Ignored a call" in caplog.text


def test_pywebview_reaches_the_one_function_and_nothing_else(caplog):
    received = queue.SimpleQueue()
    window = window_around(received.put)
    assert dir(window._js_api) == []
    for name in ("__class__", "__dir__", "rpc.__call__", "rpc.__class__", "rpc.__globals__"):
        js_bridge_call(window, name, ["wrong"], "")
        assert f"Function {name}() does not exist" in caplog.text
    js_bridge_call(window, "rpc", ["right"], "")
    assert received.get(timeout=PATIENCE_S) == "right"


def test_the_outbox_keeps_order_and_survives_a_failed_delivery():
    scripts = queue.SimpleQueue()

    def run_script(script):
        scripts.put(script)
        raise RuntimeError("the page is reloading")

    def next_batch():
        script = scripts.get(timeout=PATIENCE_S)
        assert script.isascii()
        assert script.startswith(f"location.hash === '#{TOKEN}' &&")
        return json.loads(script.partition("oarlockReceive?.(")[2][:-1])

    outbox = Outbox(TOKEN)
    messages = [*map(str, range(1000)), "'); 中\u2028\ud83d", {"kind": "reply"}]
    for message in messages:
        outbox.post(message)
    outbox.deliver_through(run_script)
    assert next_batch() == messages
    outbox.post("later")
    assert next_batch() == ["later"]
