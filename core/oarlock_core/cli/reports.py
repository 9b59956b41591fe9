"""`oarlock sessions` and `oarlock export`."""

import sys
from datetime import datetime
from typing import Literal

from ..protocol.commands import ExportSession
from ..server import Core
from ..sessions.registry import resolve_project
from .headless import DONE, find_session, sessions_of, with_core
from .terminal import note, say


def list_sessions(folder: str) -> int:
    async def work(core: Core) -> int:
        project = str(resolve_project(folder))
        sessions = sessions_of(core, folder)
        for info in sessions:
            when = datetime.fromtimestamp(info.updated_at / 1000)
            state = "running" if info.state == "elsewhere" else info.outcome or "new"
            say(f"{info.id}  {when:%Y-%m-%d %H:%M}  {state:<11}  {info.title}")
        if not sessions:
            note(f"There are no sessions for {project} yet.")
        return DONE

    return with_core(work)


def export_session(folder: str, session_id: str | None, form: Literal["md", "json"]) -> int:
    async def work(core: Core) -> int:
        session = find_session(core, folder, session_id)
        document = await core.handle(ExportSession(session.state.info.id, form))
        if sys.stdout.isatty() or form == "md":
            say(document, end="")
        else:
            sys.stdout.buffer.write(document.encode())
        return DONE

    return with_core(work)
