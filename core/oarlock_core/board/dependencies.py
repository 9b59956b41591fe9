"""Cards that wait for others, and start from their results."""

import functools
import graphlib
from collections.abc import Sequence

from ..git import named
from ..protocol.errors import OarlockError
from ..protocol.tasks import Inherited, Task, TaskFolder
from ..store import TaskTable
from . import commits
from .merging import committed_secrets
from .standing import has_result, is_busy, state_of
from .trees import Scan, WorkingCopy, needs_own_filters


def numbered(ids: Sequence[str]) -> str:
    return ", ".join(f"#{each}" for each in ids)


def check_after(tasks: TaskTable, task: Task) -> None:
    """Every card that it names is in its project, and none leads back to it."""
    card = task.card
    ids = (each.removeprefix("#") for each in card.after)
    others = [card if each == card.id else tasks.get(each).card for each in ids]
    if strangers := [other.id for other in others if other.project_id != card.project_id]:
        raise OarlockError("after_other_project", id=strangers[0])
    card.after = list(dict.fromkeys(other.id for other in others))
    routes, seen = [[card.id, each] for each in card.after], set()
    while routes:
        route = routes.pop()
        if route[-1] == card.id:
            raise OarlockError("after_cycle", tasks=" → ".join(f"#{each}" for each in route))
        if route[-1] not in seen:
            seen.add(route[-1])
            routes += [[*route, each] for each in tasks.get(route[-1]).card.after]


def lets_start(other: Task, task: Task) -> bool:
    """A task in the checkout sees another's worktree only once that is merged."""
    apart = task.in_checkout and not other.in_checkout and other.repository_id == task.repository_id
    changed = other.card.work is not None and other.card.work.files != 0
    return has_result(other) and not (apart and changed and state_of(other) != "merged")


def waits_of(tasks: TaskTable, queued: dict[str, Task]) -> dict[str, tuple[list[str], list[str]]]:
    """For each queued task: those that it waits for, and those among or behind them that will get
    no further without the user."""
    get = functools.cache(lambda task_id: queued.get(task_id) or tasks.get(task_id))
    awaited = {
        task_id: [each for each in task.card.after if not lets_start(get(each), task)]
        for task_id, task in queued.items()
        if not task.place
    }
    held: dict[str, list[str]] = {}
    for task_id in graphlib.TopologicalSorter(awaited).static_order():
        behind = (held[each] if is_busy(get(each)) else [each] for each in awaited.get(task_id, ()))
        held[task_id] = list(dict.fromkeys(each for ids in behind for each in ids))
    return {task_id: (awaited.get(task_id, []), held.get(task_id, [])) for task_id in queued}


def inherit(place: TaskFolder, task_id: str, working_copy: WorkingCopy, seen: Scan) -> None:
    """Adds that task's unmerged result to what the place starts from. It blocks."""
    git, theirs = working_copy.git(), working_copy.place
    if needs_own_filters(working_copy, seen):
        raise OarlockError("after_needs_merge", id=task_id)
    if held := committed_secrets(working_copy, seen):
        raise OarlockError("after_secret", id=task_id, files=named(held))
    parents = seen.parents if theirs.branch else [theirs.start]
    result = commits.plain_commit(git, seen.changes.tree, parents, f"The result of task {task_id}")
    start = result
    if not commits.is_ancestor(git, place.start, result):
        ours = working_copy.with_inherited(git, place.start, [result])
        tree, conflicts = commits.merge_commits(git, ours, result)
        if conflicts:
            raise OarlockError("after_conflict", id=task_id, files=named(conflicts))
        start = commits.plain_commit(git, tree, [place.start, result], f"Add task {task_id}")
    packed = commits.pack(git, start, [*parents, place.start])
    commits.unpack(commits.repository_git(working_copy.common_dir), packed)
    own = [Inherited(task_id, result)] if seen.changes.files else []
    place.start = start
    place.inherited += [each for each in (*theirs.inherited, *own) if each not in place.inherited]
