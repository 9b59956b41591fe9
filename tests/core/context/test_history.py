from oarlock_core.context.history import History
from oarlock_core.protocol.entries import AssistantMessage, ToolCall, ToolResult, UserMessage
from oarlock_core.providers import Prefix


def test_overlapping_calls_of_an_external_agent_make_a_valid_history():
    def call(name):
        return AssistantMessage("agent/other", [ToolCall(name, "bash", {})], "tool_use")

    def result(name):
        return ToolResult(name, "bash", "ok", "Done")

    steps = [call("1"), call("2"), result("1"), call("3"), result("2"), result("3"), result("none")]
    history = History(Prefix("", []), [UserMessage("r", "Go"), *steps], "model", True)
    ids = [[getattr(p, "id", None) or p.call_id for p in m.parts] for m in history.messages[1:]]
    assert ids == [["1", "2"], ["1", "2"], ["3"], ["3"]]
