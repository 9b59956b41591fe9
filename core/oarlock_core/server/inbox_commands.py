"""Commands that act on all the work there is."""

from typing import Any

import trio
from msgspec.structs import replace

from ..board import Board
from ..protocol import inbox
from ..protocol.inbox import Inbox, InboxItem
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
            return Inbox(items, services.launches.day_cost(), services.launches.day_costs_more())
        case inbox.DismissEndings():
            services.inbox.dismiss(command.ids)
        case inbox.StopAll():
            in_rooms = await rooms.stop_all()  # First, or a goal would take it for a failure.
            tasks, turns = await board.stop_all(), sessions.running()
            async with trio.open_nursery() as nursery:
                for session in turns:
                    nursery.start_soon(session.stop_keeping_queue)
            return in_rooms + tasks + len(turns)
        case _:
            raise NotImplementedError(command.method)
    return None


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
