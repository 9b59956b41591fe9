"""What a client knows of a session: a snapshot, with the later updates applied to it."""

import copy


def view_of(snapshot):
    view = {name: snapshot[name] for name in ("epoch", "sequence", "draft", "status", "plan")}
    tools = {tool["call_id"]: tool for tool in snapshot["tools"]}
    rest = {"entries": snapshot["page"]["entries"], "undone": set(snapshot["undone"])}
    return copy.deepcopy({**view, **rest, "tools": tools})


def apply(view, update):
    assert (update["epoch"], update["sequence"]) == (view["epoch"], view["sequence"] + 1)
    view["sequence"] += 1
    match change := update["change"]:
        case {"type": "status"}:
            view["status"] = change["status"]
        case {"type": "tool_progress"}:
            view["tools"][change["tool"]["call_id"]] = change["tool"]
        case {"type": "draft_dropped"}:
            view["draft"] = None
        case {"type": "delta"}:
            if not view["draft"] or view["draft"]["id"] != change["draft_id"]:
                view["draft"] = {"id": change["draft_id"], "blocks": []}
            if change["index"] == len(blocks := view["draft"]["blocks"]):
                blocks.append({"kind": change["kind"], "text": ""})
            blocks[change["index"]]["text"] += change["text"]
        case {"type": "committed"}:
            _commit(view, change["entry"])


def _commit(view, entry):
    view["entries"].append(entry)
    match entry["kind"]:
        case "assistant":
            view["draft"] = None
        case "tool_result":
            view["tools"].pop(entry["call_id"], None)
        case "plan":
            view["plan"] = entry
        case "revert" | "rewind":
            view["undone"] = (view["undone"] | set(entry["undone"])) - set(entry["redone"])
