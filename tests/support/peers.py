"""MCP servers and an ACP agent to test against."""

import json
import shutil
import sys
from pathlib import Path

PEERS = Path(__file__).parents[1] / "peers"
# Found before a test cleans the environment.
NODE = shutil.which("node")
EVERYTHING = str(PEERS / "node_modules/@modelcontextprotocol/server-everything/dist/index.js")


def everything():
    assert Path(EVERYTHING).exists(), "run scripts/setup"
    return {"command": NODE, "args": [EVERYTHING, "stdio"]}


def odd_server(*arguments):
    script = str(PEERS / "odd_server.py")
    return {"command": sys.executable, "args": ["-S", script, *map(str, arguments)]}


def write_servers(path, **servers):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"mcpServers": servers}))


def actor(log, *arguments, **variables):
    return {
        "id": "actor",
        "name": "Actor",
        "command": sys.executable,
        "args": [str(PEERS / "agent.py"), *arguments],
        "env": {"AGENT_LOG": str(log), **variables},
    }
