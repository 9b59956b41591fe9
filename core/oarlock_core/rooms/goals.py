"""Starts, stops and closes goals."""

import contextlib
from collections.abc import Sequence

import trio
from msgspec import UNSET

from ..board import ending_id
from ..protocol.board import CreateTask, EditTask
from ..protocol.errors import OarlockError, Problem
from ..protocol.inbox import Ending
from ..protocol.prompts import Caps
from ..protocol.rooms import (
    Duty,
    Goal,
    GoalCard,
    GoalDetail,
    GoalReport,
    GoalState,
    Post,
    StartGoal,
)
from ..sessions import Client, Launch, Sessions, check_caps, problem_of
from ..system import use_environ
from . import prompts
from .conversation import Conversation
from .goal_run import Crew, GoalRun, cap_problem, review_id, update_cost
from .planning import Planning, plan_of

USUAL_COST = 20.0
STARTABLE: tuple[GoalState, ...] = ("proposed", "unfinished", "capped", "stopped")


class Goals:
    """All of a goal's work shares one launch, whose cap is the goal's."""

    def __init__(
        self, crew: Crew, sessions: Sessions, planning: Planning, conversation: Conversation
    ) -> None:
        self._crew, self._sessions = crew, sessions
        self._planning, self._conversation = planning, conversation
        self._services, self._room_store, self._board = crew.services, crew.room_store, crew.board
        self._tables, self._tasks = crew.room_store.tables, crew.board.task_store.tasks
        # The user's commands take effect one at a time.
        self._gate = trio.Lock()
        self.runs: dict[str, GoalRun] = {}

    def recover(self) -> None:
        for goal in self._tables.running_goals():
            if launch := self._services.launches.load(goal.launch_id):
                self._run(goal, launch)
            else:
                with self._room_store.edit_goal(goal.id) as lost:
                    lost.state = "stopped"

    def _review_session(self, goal: Goal, card: GoalCard) -> str | None:
        found = self._services.store.sessions.by_request(review_id(goal.id, card.task_id))
        return found.id if found else None

    def remarks_on(self, task_id: str) -> str:
        """What the user has written in its room about that card, or while its goal ran."""
        goal_id = self._tasks.exists(task_id) and self._tasks.get(task_id).card.goal_id
        if not goal_id:
            return ""
        goal = self._tables.goal(goal_id)

        def posts(positions: list[int]) -> list[Post]:
            return [
                post for at in positions if (post := self._room_store.post_at(goal.room_id, at))
            ]

        own = [at for card in goal.cards if card.task_id == task_id for at in card.remarks]
        return prompts.remarks(task_id, posts(own), posts(goal.remarks))

    def remarks_for_review(self, session_id: str) -> str:
        for goal in (run.goal for run in self.runs.values()):
            for card in goal.cards:
                if card.step == "reviewing" and self._review_session(goal, card) == session_id:
                    return self.remarks_on(card.task_id)
        return ""

    def duties(self) -> list[Duty]:
        duties = []
        for goal in (run.goal for run in self.runs.values()):
            for card in goal.cards:
                if card.step == "reviewing" and goal.reviewer:
                    where = goal.room_id, self._review_session(goal, card), card.task_id
                    duties.append(Duty(goal.reviewer, "review", card.since, *where))
        return duties

    def detail(self, goal_id: str) -> GoalDetail:
        goal = self._tables.goal(goal_id)
        if run := self.runs.get(goal.id):
            update_cost(goal, run.launch)
        ids = filter(self._tasks.exists, (card.task_id for card in goal.cards))
        plans = [plan_of(self._tasks.get(each)) for each in ids]
        return GoalDetail(goal, plans, self._usual_cost(goal))

    def _usual_cost(self, goal: Goal) -> float:
        """At a cap, as much again as it began with."""
        if goal.state == "proposed":
            return self._services.store.preferences.settings().max_cost or USUAL_COST
        spent = goal.cost or 0
        return round(spent + goal.first_cap, 2) if spent >= goal.max_cost else goal.max_cost

    def startable(self, room_id: str) -> GoalDetail:
        for goal in self._tables.goals(room_id):
            if goal.state in STARTABLE:
                return self.detail(goal.id)
        raise OarlockError("no_goal_to_start")

    async def start(self, wanted: StartGoal, client: Client) -> None:
        async with self._gate:
            goal = self._tables.goal(wanted.goal_id)
            if goal.state == "running":
                return
            if goal.state not in STARTABLE:
                raise OarlockError("goal_settled")
            cap = self._usual_cost(goal) if wanted.max_cost is None else wanted.max_cost
            check_caps(Caps(cap))
            if cap <= (spent := goal.cost or 0):
                raise OarlockError("goal_cap_spent", cost=f"{spent:.2f}")
            launch = self._services.launches.create(client, True, caps=Caps(cap))
            launch.terms.shared, launch.terms.spent_before = True, spent
            repository = self._room_store.repository(self._tables.room(goal.room_id))
            fork = goal.base, goal.start, goal.branch
            if is_new := goal.state == "proposed":
                fork = await self._board.fork(repository, f"goal-{goal.id}", goal.title)
            else:
                await self._board.restore_branch(repository, goal.branch, self._tips_of(goal))
            try:
                with self._room_store.edit_goal(goal.id) as goal:
                    goal.base, goal.start, goal.branch = fork
                    dropped = self._planning.accept(goal, wanted.plans) if is_new else []
                    self._prepare(goal, wanted, cap, launch)
            except OarlockError:
                if is_new:
                    await self._board.drop_branch(repository, fork[2])
                raise
            self._run(goal, launch)
            self._services.inbox.dismiss([_ending_id(goal)])
            self._room_store.dismiss_call(goal.room_id)
            await self._delete_new(dropped)

    def _tips_of(self, goal: Goal) -> list[str]:
        """Where its branch stood last, and failing that, the base that it was merged into."""
        landed = sorted((c for c in goal.cards if c.step == "landed"), key=lambda c: -c.since)
        tasks = map(self._tasks.get, filter(self._tasks.exists, (c.task_id for c in landed)))
        latest = next((task.merge_commit for task in tasks if task.merge_commit), None)
        return [*filter(None, [latest]), f"refs/heads/{goal.base}"]

    def _prepare(self, goal: Goal, wanted: StartGoal, cap: float, launch: Launch) -> None:
        usual = self._services.store.preferences.settings().mode
        mode = usual if wanted.mode is UNSET else wanted.mode
        goal.state, goal.mode = "running", "ask" if mode == "plan" else mode
        goal.model = self._tables.room(goal.room_id).model
        goal.reviewer = None if self._crew.roster.by_id("reviewer").archived else "reviewer"
        goal.max_cost, goal.first_cap, goal.launch_id = cap, goal.first_cap or cap, launch.id
        goal.earlier_cost_is_partial = goal.cost_is_partial
        self._services.launches.save(launch)
        for card in (each for each in goal.cards if each.step != "landed"):
            card.step, card.problem, card.returns = "waiting", None, 0
            if self._tasks.exists(card.task_id):
                self._board.aim(card.task_id, goal.branch, goal.start)
        text = f"The user started the goal, on {goal.branch}, with a cap of ${cap:g}: {goal.title}"
        post = Post("goal_started", "", text, goal_id=goal.id, report=_report(goal))
        self._room_store.append(goal.room_id, post)

    async def _delete_new(self, cards: Sequence[GoalCard]) -> None:
        """One that has begun, or that a card of the user's waits for, stays on the board."""
        ids = [c.task_id for c in cards if c.is_new and self._tasks.exists(c.task_id)]
        ids = [each for each in ids if not self._tasks.get(each).card.work]
        for task_id in ids:
            self._board.edit(EditTask(task_id, after=[]))
        for task_id in ids:
            with contextlib.suppress(OarlockError):
                await self._board.delete(task_id)

    async def discard(self, goal_id: str) -> None:
        async with self._gate:
            with self._room_store.edit_goal(goal_id) as goal:
                if goal.state not in ("proposed", "discarded"):
                    raise OarlockError("goal_settled")
                cards, goal.state = goal.cards if goal.state == "proposed" else [], "discarded"
                self._planning.release(cards)
            self._room_store.dismiss_call(goal.room_id)
            await self._delete_new(cards)

    async def offer(self, goal_id: str, client: Client) -> str:
        async with self._gate:
            goal = self._tables.goal(goal_id)
            launch = self._services.launches.create(client, True)
            if goal.task_id and self._tasks.exists(goal.task_id):
                if goal.state != "running":
                    await self._board.check_again(goal.task_id, launch)
                return goal.task_id
            landed = [card for card in goal.cards if card.step == "landed"]
            if goal.state == "running" or not landed:
                raise OarlockError("goal_running" if landed else "nothing_to_merge")
            room = self._tables.room(goal.room_id)
            earlier = filter(self._tasks.exists, (part.task_id for part in goal.merged))
            listed = "\n".join(self._tasks.get(each).description for each in earlier).split("\n")
            lines = (f"- {card.title}" for card in landed)
            done = "\n".join(line for line in lines if line not in listed)
            wanted = CreateTask(room.project_id, goal.title, done, "review", base=goal.base)
            replaced = _ending_id(goal)
            merged = await self._board.resolve(self._room_store.repository(room), goal.merged)
            with self._room_store.edit_goal(goal.id) as goal:
                work = goal.branch, goal.start, merged, goal.checks
                goal.task_id = task_id = self._board.adopt_branch(wanted, *work, launch)
                with self._board.task_store.edit(task_id) as task:
                    task.card.room_id = room.id
            self._services.inbox.dismiss([replaced])
            return task_id

    def _run(self, goal: Goal, launch: Launch) -> None:
        self._services.backlog.drop(f"goal {goal.id}")
        run = self.runs[goal.id] = GoalRun(self._crew, goal, launch)
        self._services.nursery.start_soon(self._drive, run)

    async def stop(self, room_id: str | None = None, goal_id: str | None = None) -> None:
        """Those that match what is given."""
        runs = [
            run
            for run in self.runs.values()
            if room_id in (None, run.goal.room_id) and goal_id in (None, run.goal.id)
        ]
        for run in runs:
            run.scope.cancel()
        for run in runs:
            await run.ended.wait()

    async def _drive(self, run: GoalRun) -> None:
        """Cancelled from outside, it leaves the goal running, for the next core."""
        problem = None
        try:
            with run.scope:
                await run.perform()
        except Exception as error:
            problem = problem_of(error)
        with contextlib.suppress(OarlockError):
            await self._halt(run)

        def close() -> None:
            use_environ(run.launch.variables)
            self._close(run, problem)

        self._services.backlog.write(f"goal {run.goal.id}", close)
        del self.runs[run.goal.id]
        run.ended.set()
        self._room_store.mark_changed()
        self._services.inbox.changed.notify()

    async def _halt(self, run: GoalRun) -> None:
        await self._board.stop_work_of(run.launch)
        for card in run.goal.cards:
            if card.step == "reviewing" and (session_id := self._review_session(run.goal, card)):
                await self._sessions.get(session_id).stop()

    def _close(self, run: GoalRun, problem: Problem | None) -> None:
        """The lead is woken, unless the user stopped the work or its money is spent."""
        with self._room_store.edit_goal(run.goal.id) as goal:
            problems = [card.problem for card in goal.cards if card.problem]
            if run.scope.cancel_called:
                goal.state = "stopped"
            elif any(each.code == "cap_cost" for each in problems):
                goal.state, problem = "capped", cap_problem(goal)
            else:
                is_done = all(card.step == "landed" for card in goal.cards)
                goal.state = "done" if is_done else "unfinished"
            update_cost(goal, run.launch)
            goal.launch_id = None
            room, report = self._tables.room(goal.room_id), _report(goal)
            lead = self._crew.roster.by_id(room.lead)
            closes = goal.state in ("done", "unfinished") and not lead.archived
            post = Post("goal_ended", "", prompts.report(goal, report), goal_id=goal.id)
            post.report, post.subject = report, lead.id if closes else None
            self._room_store.append(room.id, post)
            if closes:
                self._conversation.wake_afresh(room.id, lead.id, run.launch)
            if goal.state != "stopped":
                is_done, problem = goal.state == "done", problem or next(iter(problems), None)
                verified = is_done and goal.verified
                ending = Ending(
                    "completed" if is_done else "failed",
                    problem,
                    [],
                    goal.cost,
                    verified,
                    goal.cost_is_partial,
                )
                self._room_store.tell_inbox(room.id, _ending_id(goal), goal.title, ending)

    def forget(self, room_id: str) -> None:
        """Before its room is deleted."""
        for goal in self._tables.goals(room_id):
            if goal.state != "discarded":
                self._planning.release(goal.cards)
            self._planning.release([GoalCard(goal.task_id or "", "", False)])
            self._services.inbox.dismiss([_ending_id(goal)])


def _ending_id(goal: Goal) -> str:
    """Its branch's card and it share one row, which that card's merge takes away."""
    return ending_id(goal.task_id) if goal.task_id else f"goal-{goal.id}"


def _report(goal: Goal) -> GoalReport:
    landed = [card.task_id for card in goal.cards if card.step == "landed"]
    left = [card.task_id for card in goal.cards if card.step != "landed"]
    return GoalReport(
        goal.state, goal.branch, landed, left, goal.cost, goal.max_cost, goal.cost_is_partial
    )
