"""A card, derived from three facts: the agent finished, the checks passed, and it merges."""

from ..git import named
from ..protocol.errors import Problem
from ..protocol.tasks import BUSY, AgentEnding, CheckResult, Task, TaskState, Work
from .suggestions import lacks_program

MISSING = ("repository_missing", "worktree_missing")


def state_of(task: Task) -> TaskState | None:
    return task.card.work.state if task.card.work else None


def is_busy(task: Task) -> bool:
    return state_of(task) in BUSY


def set_state(task: Task, state: TaskState, problem: Problem | None = None) -> Work:
    work = task.card.work = task.card.work or Work(state)
    work.state, work.wait, task.problem = state, None, problem
    work.waits_for, work.held_by, work.cause = [], [], problem.code if problem else None
    return work


def agent_finished(task: Task) -> bool:
    return task.agent is not None and task.agent.state == "ready"


def checks_passed(task: Task) -> bool:
    return task.tree is not None and task.passed == task.tree


def fails_when_merged(task: Task) -> bool:
    return task.merge_failure is not None and task.merge_failure.tree == task.tree


def has_result(task: Task) -> bool:
    """Whether others can build on it: it is merged, or verified as far as it has checks."""
    if state_of(task) != "ready":
        return state_of(task) == "merged"
    merges = not (task.conflicts or fails_when_merged(task))
    passed = checks_passed(task) or (task.tree is not None and not task.checks)
    return agent_finished(task) and passed and merges


def has_passed(task: Task) -> bool:
    """Whether it has a result that its checks bear out, even one that changes nothing."""
    return bool(task.checks) and checks_passed(task) and has_result(task)


def derive_card(task: Task) -> None:
    if work := task.card.work:
        merged = work.state == "merged"
        work.conflicted = bool(task.conflicts) and not merged
        work.fails_when_merged = fails_when_merged(task) and not merged
        work.verified = has_passed(task) and work.files != 0
        work.folder_missing = task.problem is not None and task.problem.code in MISSING


def failure_of(results: list[CheckResult]) -> Problem | None:
    if missing := [result.command for result in results if lacks_program(result)]:
        return Problem("check_program_missing", {"commands": named(missing)})
    if failed := [result.command for result in results if result.exit_code != 0]:
        return Problem("checks_failed", {"commands": named(failed)})
    return None


def end_run(task: Task, state: TaskState, problem: Problem | None) -> None:
    """After a run that was to have the agent work, and did not get to its end."""
    set_state(task, state, problem)
    if not agent_finished(task):
        task.agent = AgentEnding(state, problem)


def settle(task: Task, problem: Problem | None = None) -> None:
    """Puts the task at rest where its facts leave it. Checks never speak for the agent.

    `problem` is what went wrong with the checks.
    """
    if agent_finished(task):
        problem = problem or failure_of(task.results)
        set_state(task, "failed" if problem else "ready", problem)
        return
    if problem and problem.code == "checks_failed":  # The results say so.
        problem = None
    if task.agent:
        set_state(task, task.agent.state, problem or task.agent.problem)
    else:
        task.card.work, task.problem = None, problem
