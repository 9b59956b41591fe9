"""`oarlock room`, which acts on the project's main room."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from datetime import datetime

import msgspec

from ..client import CoreClient
from ..protocol import rooms
from ..protocol.board import ConfigureBoardProject, GetTask, OpenBoardProject, SuggestCommands
from ..protocol.errors import OarlockError
from ..protocol.feed import Stale
from ..protocol.inbox import GetInbox
from ..protocol.prompts import Mode, Prompt
from ..protocol.reports import DecodeText
from ..protocol.rooms import MAX_POST_CHARS, USER, Goal, Post, Room
from ..protocol.stamps import new_id
from .asking import Asker, OpenPrompt
from .events import Events, Interrupt, Typed
from .headless import DONE, FAILED, INTERRUPTED, with_core
from .tasks import TaskFollower, merge_in
from .terminal import complain, is_attended, note, one_line, program, program_in_folder, say

PAGE = 1000
VERDICTS = {"approved": "approves", "changes": "sends back"}


def _room() -> str:
    return f"{program_in_folder()} room"


def _note_question() -> None:
    note(f"A question waits. See `{program()} status`, and `{program()} answer`.", "yellow")


def _main_room(core: CoreClient, folder: str) -> Room:
    listed = core.insist(rooms.ListRooms(core.insist(OpenBoardProject(folder)).id))
    return next(status.room for status in listed.rooms if status.room.kind == "main")


def _names(core: CoreClient) -> dict[str, str]:
    teammates = (status.teammate for status in core.insist(rooms.ListTeammates()))
    return {USER: "you", "": "Oarlock"} | {each.id: each.name for each in teammates}


def _posts(core: CoreClient, room_id: str, after: int) -> Iterator[Post]:
    while posts := core.insist(rooms.ReadPosts(room_id, after, PAGE)).posts:
        yield from posts
        after = posts[-1].position


def _latest_first(core: CoreClient, room: Room) -> Iterator[Post]:
    for after in reversed(range(0, room.head, PAGE)):
        yield from reversed(core.insist(rooms.ReadPosts(room.id, after, PAGE)).posts)


def _missing_setup(core: CoreClient, folder: str) -> str:
    """The command that would install the project's packages, if it has none of its own."""
    project = core.insist(OpenBoardProject(folder))
    return "" if project.setup else core.insist(SuggestCommands(project.id)).setup


def _open_prompts(core: CoreClient, status: rooms.RoomStatus) -> list[tuple[str, Prompt, str]]:
    """Each with its session's id and title."""
    sessions = {duty.session_id for duty in status.duties}
    return [
        (item.session_id, prompt, one_line(item.title, 60))
        for item in core.insist(GetInbox()).items
        if item.session_id and item.session_id in sessions
        for prompt in item.prompts
    ]


def _goal_to_merge(core: CoreClient, post: Post) -> Goal | None:
    """The goal whose end the post tells, if its branch has work that the base has not."""
    if not (post.kind == "goal_ended" and post.goal_id and post.report and post.report.landed):
        return None
    goal = core.insist(rooms.GetGoal(post.goal_id)).goal
    with contextlib.suppress(OarlockError):  # The card that merges it may have been deleted.
        if goal.task_id and core.insist(GetTask(goal.task_id)).task.merge_commit:
            return None
    return None if goal.state == "running" else goal


def _show(core: CoreClient, folder: str, post: Post, names: dict[str, str]) -> None:
    """Its lines are indented, so that none can pass for another message's heading."""
    about = f" {VERDICTS[post.kind]} #{post.task_id}" if post.kind in VERDICTS else ""
    quoting = f", quoting {post.quote.position}" if post.quote else ""
    at = f"{datetime.fromtimestamp(post.at / 1000):%F %R}"
    say(f"[{post.position}] {names.get(post.author, post.author)}{about}{quoting}  {at}")
    text, hint = post.text, ""
    if post.kind == "proposal" and post.goal_id:
        detail = core.insist(rooms.GetGoal(post.goal_id))
        if detail.goal.state == "proposed":
            text, hint = _describe(detail, names), f"To start these cards: {_room()} accept"
            if setup := _missing_setup(core, folder):
                text += f"\nSet-up command, for each worktree: {setup}"
        else:
            goal = detail.goal
            steps = [f"#{card.task_id} {card.title} ({card.step})" for card in goal.cards]
            text = "\n".join([f"{goal.title} ({goal.state})", *steps * (goal.state != "discarded")])
    elif ended := _goal_to_merge(core, post):
        since = ended.merged[-1].commit if ended.merged else ended.base
        review = shlex.join(["git", "diff", f"{since}...{ended.branch}"])
        hint = f"To review it: {review}\nTo merge it: {_room()} merge {post.position}"
    say("".join(f"    {line}\n" for line in text.split("\n")))
    if hint:
        note(hint)


def _describe(detail: rooms.GoalDetail, names: dict[str, str]) -> str:
    lines = [detail.goal.title]
    for plan in detail.plans:
        after = f", after {' '.join(f'#{each}' for each in plan.after)}" if plan.after else ""
        lines.append(f"#{plan.task_id} {plan.title} ({names.get(plan.assignee or '')}{after})")
        lines += [f"   {line}" for line in plan.description.splitlines()]
        lines += [f"   $ {check}" for check in plan.checks]
    return "\n".join(lines)


def read(folder: str, last: int | None, as_json: bool) -> int:
    def work(core: CoreClient) -> int:
        room, names = _main_room(core, folder), _names(core)
        for post in _posts(core, room.id, max(0, room.head - last) if last else 0):
            if as_json:
                sys.stdout.buffer.write(msgspec.json.encode(post) + b"\n")
            else:
                _show(core, folder, post, names)
        core.insist(rooms.MarkRead(room.id, room.head))
        if not room.head:
            note(f"The room has no messages yet. Write one with: {_room()} post TEXT")
        if _open_prompts(core, core.insist(rooms.GetRoom(room.id))):
            _note_question()
        return DONE

    return with_core(work)


def post(folder: str, text: str, model: str | None, wait: bool) -> int:
    piped = sys.stdin.buffer.read(MAX_POST_CHARS * 100) if text == "-" and sys.stdin else None

    def work(core: CoreClient) -> int:
        words = text.encode(errors="replace").decode()
        if piped is not None and not (words := core.insist(DecodeText(piped)) or "") and piped:
            raise OarlockError("bad_params", detail="standard input is not text")
        room = _main_room(core, folder)
        sent = core.insist(rooms.SendPost(room.id, new_id(), words, model=model or ""))
        if wait:
            return _follow(core, folder, room.id, sent.position)
        for each in _posts(core, room.id, sent.position):
            if each.kind == "unreachable" and each.problem:
                complain(each.problem)
        note(f"Posted. See the answers with: {_room()} read")
        return DONE

    return with_core(work)


def accept(folder: str, max_cost: float | None, mode: Mode | None, set_up: bool, wait: bool) -> int:
    def work(core: CoreClient) -> int:
        room = _main_room(core, folder)
        detail = core.insist(rooms.FindGoal(room.id))
        say(_describe(detail, _names(core)))
        if set_up and (setup := _missing_setup(core, folder)):
            core.insist(ConfigureBoardProject(room.project_id, setup=setup))
            say(f"The project's set-up command is now: {setup}")
        core.insist(rooms.StartGoal(detail.goal.id, max_cost, detail.plans, mode or "auto"))
        if wait:
            return _follow(core, folder, room.id, room.head)
        note(f"They go on without this terminal. See `{_room()} read`, or `{program()} status`.")
        return DONE

    return with_core(work)


def merge(folder: str, position: int | None, squash: bool, force: bool) -> int:
    """`position` is that of the message which tells the goal's end. With none, it is the latest."""

    def work(core: CoreClient) -> int:
        room = _main_room(core, folder)
        posts = _latest_first(core, room)
        if position:
            posts = iter(core.insist(rooms.ReadPosts(room.id, position - 1, 1)).posts)
        latest = next((post for post in posts if post.kind == "goal_ended"), None)
        if not (latest and (goal := _goal_to_merge(core, latest))):
            raise OarlockError("no_goal_to_merge")
        task_id = core.insist(rooms.OfferGoal(goal.id))
        follower = TaskFollower(core, [task_id])
        follower.follow()
        if follower.interrupted:
            return INTERRUPTED
        return merge_in(core, folder, task_id, squash, force, [])

    return with_core(work)


def stop(folder: str) -> int:
    def work(core: CoreClient) -> int:
        core.insist(rooms.StopRoom(_main_room(core, folder).id, goals=True))
        return DONE

    return with_core(work)


def _follow(core: CoreClient, folder: str, room_id: str, position: int) -> int:
    """Prints messages until the room is at rest. Ctrl+C ends the waiting, and not the work."""
    events, names, code = Events(core), _names(core), DONE
    asker, stream, asked = Asker(core, events), iter(events), set[str]()
    while True:
        status = core.insist(rooms.GetRoom(room_id))
        for each in _posts(core, room_id, position):
            _show(core, folder, each, names)
            position = each.position
            fell_short = each.kind == "goal_ended" and each.report and each.report.left
            code = FAILED if each.kind == "failed" or fell_short else code
        if not status.busy:
            core.insist(rooms.MarkRead(room_id, position))
            return code
        prompts = _open_prompts(core, status)
        if is_attended():
            asker.set_open(OpenPrompt(id, prompt, f"{title}:") for id, prompt, title in prompts)
        elif new := {prompt.id for _, prompt, _ in prompts} - asked:
            asked |= new
            _note_question()
        while not isinstance(event := next(stream), Stale):
            if isinstance(event, Typed):
                asker.take_line(event.line)
            elif isinstance(event, Interrupt):
                note(f"The team goes on. To stop it: {_room()} stop")
                return INTERRUPTED
