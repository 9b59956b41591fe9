"""Commands that act on all the work there is."""

import contextlib
from typing import Any

import trio
from msgspec.structs import replace

from ..board import Board
from ..protocol import inbox
from ..protocol.errors import OarlockError
from ..protocol.inbox import Inbox, InboxItem, InboxJob
from ..rooms import Rooms
from ..sessions import Services, Sessions


async def handle_inbox_command(
    services: Services,
    sessions: Sessions,
    board: Board,
    rooms: Rooms,
    command: inbox.InboxCommand[Any],
) -> object:
    match command:
        case inbox.GetInbox():
            endings = map(board.with_card, services.store.endings.all())
            items = [*_live_items(sessions, board), *endings]
            cost = services.launches.day_cost(), services.launches.day_costs_more()
            return Inbox(items, *cost, _jobs(sessions, board))
        case inbox.DismissEndings():
            services.inbox.dismiss(command.ids)
        case inbox.StopAll():
            in_rooms = await rooms.stop_all()  # First, or a goal would take it for a failure.
            tasks, turns = await board.stop_all(), sessions.running()
            async with trio.open_nursery() as nursery:
                for session in turns:
                    nursery.start_soon(session.stop_keeping_queue)
            jobs = _jobs(sessions, board)
            async with trio.open_nursery() as nursery:
                for each in jobs:
                    nursery.start_soon(_stop_job, sessions, each)
            return in_rooms + tasks + len(turns) + len(jobs)
        case _:
            raise NotImplementedError(command.method)
    return None


def _jobs(sessions: Sessions, board: Board) -> list[InboxJob]:
    jobs = []
    for state in (session.state for session in sessions.loaded()):
        for job in state.feed.status.jobs:
            info, task_id = state.info, board.task_of(state.info.id)
            project = board.project_of(task_id) if task_id else info.project
            jobs.append(InboxJob(info.id, project, job, info.title, task_id))
    return jobs


async def _stop_job(sessions: Sessions, listed: InboxJob) -> None:
    with contextlib.suppress(OarlockError):  # It has just ended.
        await sessions.get(listed.session_id).state.workspace.shell.stop_job(listed.job.id)


def _live_items(sessions: Sessions, board: Board) -> list[InboxItem]:
    """A task stands for its sessions, and has their questions."""
    items = {item.task_id or item.id: item for item in board.inbox_items()}
    for state in (session.state for session in sessions.running()):
        info, activity, prompts = state.info, state.activity, state.feed.status.prompts
        assert activity
        task_id = board.task_of(info.id)
        if task_id and task_id in items and not items[task_id].prompts:
            wait = activity.wait or items[task_id].wait  # A full disk keeps it off the card.
            items[task_id] = replace(items[task_id], session_id=info.id, prompts=prompts, wait=wait)
        else:
            about = info.title, info.project, activity.started_at, activity.detached, info.id
            items[info.id] = InboxItem(
                info.id, "running", *about, task_id, prompts, activity.wait, room_id=info.room_id
            )
    return [
        replace(item, state="asking" if item.prompts else "waiting" if item.wait else item.state)
        for item in items.values()
    ]
