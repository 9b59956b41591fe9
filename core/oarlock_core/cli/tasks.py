"""`oarlock task`."""

import contextlib
import shlex
from datetime import datetime
from typing import get_args

from msgspec import UNSET

from ..client import CoreClient
from ..protocol import board
from ..protocol.errors import OarlockError
from ..protocol.feed import Stale
from ..protocol.inbox import GetInbox
from ..protocol.reports import LocateRepository
from ..protocol.source_control import PushTask
from ..protocol.tasks import BUSY, MAX_FIXES, Card, CheckResult, Column, Task
from .asking import Asker, OpenPrompt
from .events import Events, Interrupt, Typed
from .headless import DONE, FAILED, INTERRUPTED, with_core
from .progress import describe_wait, report_refused
from .run import WorkOptions
from .terminal import (
    complain,
    dollars,
    is_attended,
    note,
    one_line,
    program,
    program_in_folder,
    say,
    wording,
)

OUTPUT_LINES = 30


def _standing(card: Card) -> str:
    """Such as `ready, verified, +12 −3, $0.04`."""
    if (work := card.work) is None:
        return ""
    parts = [
        work.state,
        "verified" if work.verified else "",
        "no changes" if work.state == "ready" and work.files == 0 else "",
        "folder missing" if work.folder_missing else "",
        "in conflict" if work.conflicted else "",
        "fails when merged" if work.fails_when_merged else "",
        "already committed" if work.already_committed else "",
        f"waits for {' '.join(work.waits_for)}" if work.waits_for else "",
        f"+{work.added} −{work.removed}" if work.added or work.removed else "",
        "" if work.cost is None else dollars(work.cost, work.cost_is_partial),
        f"same files as {' '.join(work.collisions)}" if work.collisions else "",
    ]
    return ", ".join(filter(None, parts))


def _plans(card: Card) -> str:
    """What is not part of its standing: when it is to run."""
    if card.next_run is not None:
        return f"every {card.every}, next {datetime.fromtimestamp(card.next_run / 1000):%F %R}"
    return f"after {' '.join(card.after)}" if card.after and not card.work else ""


def _task(core: CoreClient, task_id: str) -> Task:
    return (core.insist(board.GetTask(task_id.removeprefix("#")))).task


def _follow_move(core: CoreClient, folder: str, task: Task) -> None:
    """Run from the repository's new place, a command finds it there."""
    overview = core.call(board.GetOverview())
    repositories = (each for project in overview.projects for each in project.repositories)
    if not any(each.exists for each in repositories if each.id == task.repository_id):
        with contextlib.suppress(OarlockError):
            core.call(board.OpenBoardProject(folder))


def add(
    folder: str, title: str, description: str, checks: list[str], after: list[str], every: str
) -> int:
    def work(core: CoreClient) -> int:
        project = core.call(board.OpenBoardProject(folder))
        found = core.call(LocateRepository(folder))
        wanted = board.CreateTask(project.id, title, description, checks=checks)
        wanted.after, wanted.every = after, every
        (wanted.repository_id,) = (
            each.id for each in project.repositories if each.common_dir == found.common_dir
        )
        wanted.base = found.side_branch or ""
        card = core.call(wanted)
        say(f"{card.id}  {card.title}")
        suggested = core.call(board.SuggestCommands(project.id, wanted.repository_id))
        if card.every:
            note(f"It runs {_plans(card)}, while Oarlock's core is running.")
        if suggested.check and not checks:
            note(f"It has no check. This project's tests: --check {shlex.quote(suggested.check)}")
        if suggested.setup and not project.setup:
            command = f"{program_in_folder()} task setup {shlex.quote(suggested.setup)}"
            note(f"A new worktree has no packages installed. To install them in each: {command}")
        if checks and found.subfolder:
            start = f"cd {shlex.quote(found.subfolder)} && "
            note(f"Checks run in the repository's root. For this folder, start one with: {start}")
        return DONE

    return with_core(work)


def setup(folder: str, command: str | None) -> int:
    def work(core: CoreClient) -> int:
        project = core.call(board.OpenBoardProject(folder))
        if command is not None:
            core.call(board.ConfigureBoardProject(project.id, setup=command))
        elif project.setup:
            say(project.setup)
        else:
            suggested = core.call(board.SuggestCommands(project.id)).setup
            hint = f" Its lock files suggest: {suggested}" if suggested else ""
            note(f"This project has no set-up command.{hint}")
        return DONE

    return with_core(work)


def repeat(task_id: str, every: str) -> int:
    def work(core: CoreClient) -> int:
        core.call(board.EditTask(_task(core, task_id).card.id, every=every))
        card = _task(core, task_id).card
        say(f"{card.id}  {card.title}  ({_plans(card) if every else 'no schedule'})")
        return DONE

    return with_core(work)


def show(folder: str) -> int:
    def work(core: CoreClient) -> int:
        project = core.call(board.OpenBoardProject(folder))
        core.call(board.SurveyBoard(project.id))
        cards = core.call(board.ListCards(project.id))
        width = max((len(card.id) for card in cards), default=0)
        for card in sorted(
            cards, key=lambda card: (get_args(Column).index(card.column), card.rank)
        ):
            facts = "; ".join(filter(None, (_standing(card), _plans(card))))
            standing = f"  ({facts})" if facts else ""
            say(f"{card.id:<{width}}  {card.column:<11}  {card.title}{standing}")
        if not cards:
            note(f"There are no tasks yet. Add one with: {program_in_folder()} task add TITLE")
        return DONE

    return with_core(work)


def merge(folder: str, task_id: str, squash: bool, force: bool, include: list[str]) -> int:
    return with_core(lambda core: merge_in(core, folder, task_id, squash, force, include))


def merge_in(
    core: CoreClient, folder: str, task_id: str, squash: bool, force: bool, include: list[str]
) -> int:
    task = _task(core, task_id)
    _follow_move(core, folder, task)
    draft = None
    try:
        is_open = task.place and task.card.work and task.card.work.state not in (*BUSY, "merged")
        draft = core.insist(board.DraftMerge(task.card.id)) if is_open else None
        commit = core.insist(board.MergeTask(task.card.id, squash, force=force, include=include))
    except OarlockError as error:
        _explain_refusal(_task(core, task_id), error)
        _note_secrets(draft.changes.secrets if draft else [])
        return FAILED
    task = _task(core, task_id)
    say(f"{commit[:12]}  {task.card.title}")
    if task.committed_changes:
        note("Its work was already committed.")
    elif task.checks and not (task.card.work and task.card.work.verified):
        note("What was merged had not passed the task's checks.", "yellow")
    if draft:
        _note_left_out([path for path in draft.unsure if path not in include], "may be yours")
        _note_secrets(draft.changes.secrets)
    if task.comments:
        note("Your review comments were never sent to the agent.", "yellow")
    if task.place and task.problem:
        note(f"The worktree stays in {task.place.folder}.", "yellow")
        note(wording(task.problem), "yellow")
    return DONE


def _note_left_out(paths: list[str], reason: str) -> None:
    if listed := ", ".join(one_line(path, 200) for path in paths):
        note(f"Left uncommitted, as they {reason}: {listed}", "yellow")


def _note_secrets(paths: list[str]) -> None:
    _note_left_out(paths, "look like secrets")
    if paths:
        note("To commit one, `git add` it in the task's folder first.")


def push(folder: str, task_id: str, pull_request: bool, message: str) -> int:
    def work(core: CoreClient) -> int:
        task = _task(core, task_id)
        _follow_move(core, folder, task)
        pushed = core.insist(PushTask(task.card.id, pull_request, message))
        say(f"{pushed.remote}/{pushed.branch}  {task.card.title}")
        if pushed.url:
            say(pushed.url)
        if pull_request and not pushed.opened:
            why = "Finish it on that page" if pushed.url else "The remote has no web pages"
            note(f"No pull request was opened, which takes gh or glab, signed in. {why}.", "yellow")
        _note_secrets(core.insist(board.ReviewTask(task.card.id)).secrets)
        if task.checks and not _has_passed(_task(core, task_id)):
            note("What was pushed has not passed the task's checks.", "yellow")
        return DONE

    return with_core(work)


def _explain_refusal(task: Task, error: OarlockError) -> None:
    code, run = error.problem.code, f"{program_in_folder()} task run {task.card.id}"
    if code in ("checks_failed", "merge_checks_failed", "check_program_missing"):
        _show_failures(task.merge_failure.results if task.merge_failure else task.results)
    complain(error.problem)
    if code == "merge_conflict":
        note(f"To have the agent resolve it: {run}")
    elif code in ("checks_failed", "merge_checks_failed"):
        note(f"To have the agent fix it: {run}\nTo merge all the same, add --force.")
    elif code in ("check_program_missing", "checks_unsettled", "sandbox_needed"):
        note("To merge without the checks, add --force.")
    elif code == "nothing_chosen":
        note("Name each file that is the task's with --include.")


def _show_failures(results: list[CheckResult]) -> None:
    for result in results:
        if result.exit_code != 0:
            note("\n".join([f"$ {result.command}", *result.output.split("\n")[-OUTPUT_LINES:]]))


def stop(task_ids: list[str]) -> int:
    def work(core: CoreClient) -> int:
        for task in [_task(core, task_id) for task_id in task_ids]:
            core.insist(board.StopTask(task.card.id))
        return DONE

    return with_core(work)


def run(ids: list[str], options: WorkOptions) -> int:
    def work(core: CoreClient) -> int:
        found = {task.card.id: task for task in (_task(core, task_id) for task_id in ids)}
        for task in found.values():
            _follow_move(core, options.folder, task)
        for project_id in {task.card.project_id for task in found.values()}:
            core.call(board.SurveyBoard(project_id))
        follower = TaskFollower(core, list(found))
        _begin(core, [_task(core, task_id) for task_id in found], options)
        if options.detach:
            for task in (_task(core, task_id) for task_id in found):
                say(f"{task.card.id}  {task.card.title}  ({_standing(task.card)})")
            note(f"They go on without this terminal. See `{program()} status`.")
            return DONE
        follower.follow()
        passed = [_report(_task(core, task_id)) for task_id in found]
        return INTERRUPTED if follower.interrupted else DONE if all(passed) else FAILED

    return with_core(work)


def _begin(core: CoreClient, tasks: list[Task], options: WorkOptions) -> None:
    """A task that is verified already costs nothing more, and one that is queued is waited for."""
    model, to_start, conflicted = options.model or UNSET, [], []
    for task in tasks:
        work = task.card.work
        is_queued = work and work.state == "queued"
        if work and not is_queued and (work.conflicted or work.fails_when_merged):
            conflicted.append(task.card.id)
        elif not (is_queued or (work and work.verified and work.state == "ready")):
            to_start.append(task.card.id)
    core.call(board.StartTasks(to_start, model, UNSET, options.mode or "auto", *options.terms))
    for task_id in conflicted:
        core.call(board.ResolveConflict(task_id, model, options.mode or UNSET, *options.terms))


class TaskFollower:
    """Shows some tasks' progress, and asks their questions, until none of them is busy."""

    def __init__(self, core: CoreClient, ids: list[str]) -> None:
        self._core, self._ids = core, ids
        self._events = Events(core, board.BoardChanged)
        self._asker = Asker(core, self._events)
        self._cards: dict[str, Card] = {}
        self._shown: dict[str, str] = {}
        self.interrupted = False

    def follow(self) -> None:
        self._fetch_cards()
        events = iter(self._events)
        while any(map(_gets_on, self._cards.values())):
            match next(events):
                case board.BoardChanged(cards=cards, deleted=deleted):
                    for card in cards:
                        self._take(card)
                    self._cards = {k: v for k, v in self._cards.items() if k not in deleted}
                case Stale(topics=topics):
                    if "board" in topics:
                        self._fetch_cards()
                    if "inbox" in topics and is_attended():
                        self._fetch_prompts()
                case Typed(line=line):
                    self._asker.take_line(line)
                case Interrupt():
                    self._stop()

    def _fetch_cards(self) -> None:
        for task_id in self._ids:
            self._take(_task(self._core, task_id).card)

    def _fetch_prompts(self) -> None:
        self._asker.set_open(
            OpenPrompt(item.session_id, prompt, f"Task {item.task_id}, {one_line(item.title, 60)}:")
            for item in self._core.insist(GetInbox()).items
            if item.task_id in self._ids and item.session_id
            for prompt in item.prompts
        )

    def _take(self, card: Card) -> None:
        known, work = self._cards.get(card.id), card.work
        if card.id not in self._ids or (known and known.revision > card.revision):
            return
        self._cards[card.id] = card
        if not work or work.state not in BUSY:
            return
        fixing = f" (fix {work.fixes} of {MAX_FIXES})" if work.fixes else ""
        others = f"; changes the same files as {' '.join(work.collisions)}" * bool(work.collisions)
        state = describe_wait(work.wait) if work.wait else work.state
        state = f"waits for {' '.join(work.waits_for)}" if work.waits_for else state
        line = f"{card.id}  {one_line(card.title, 50)}: {state}{fixing}{others}"
        if self._shown.get(card.id) != line:
            self._shown[card.id] = line
            note(line, "yellow" if others else None)

    def _stop(self) -> None:
        """Queued tasks first, or each would start in the place of one that was stopped."""
        self.interrupted = True
        for task_id in reversed(self._ids):
            with contextlib.suppress(OarlockError):
                self._core.insist(board.StopTask(task_id))


def _has_passed(task: Task) -> bool:
    work = task.card.work
    if work is None or work.state != "ready" or work.conflicted:
        return False
    passed_unchanged = work.files == 0 and task.tree is not None and task.passed == task.tree
    return work.verified or passed_unchanged or not task.checks


def _gets_on(card: Card) -> bool:
    return card.work is not None and card.work.state in BUSY and not card.work.held_by


def _report(task: Task) -> bool:
    card = task.card
    say(f"{card.id}  {card.title}  ({_standing(card)})")
    report_refused(task.refused)
    if task.problem:
        if task.problem.code in ("checks_failed", "check_program_missing"):
            _show_failures(task.results)
        complain(task.problem)
    elif card.work and card.work.held_by:
        held_by = " ".join(card.work.held_by)
        note(f"Task {card.id} cannot start until these have a result: {held_by}", "yellow")
    elif task.conflicts:
        note(f"In conflict: {one_line(', '.join(task.conflicts), 2000)}", "yellow")
    elif _has_passed(task) and not task.checks:
        note(f"Task {card.id} has no checks, so nothing was verified.", "yellow")
    return _has_passed(task)
