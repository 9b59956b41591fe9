"""Takes a goal's cards through building, review and landing."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import trio

from ..board import Delegation, has_passed, is_busy, state_of
from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import Message
from ..protocol.rooms import MAX_POST_CHARS, Goal, GoalCard, GoalStep, Post, PostKind
from ..protocol.stamps import new_id, now_ms
from ..protocol.tasks import Inherited, Order, OrderKind, Task
from ..sessions import Launch, ReachedCap, Services, await_room, is_for_lack_of_room, problem_of
from ..system import use_environ
from . import prompts
from .room_store import RoomStore
from .roster import Roster
from .turns import Turns, last_answer

MAX_ROUNDS = 2
MAX_RETURNS = 3
MAX_WORDS_CHARS = 4000
FOR_THE_BUILDER = ("merge_conflict", "merge_checks_failed", "checks_failed")


@dataclass
class Crew:
    """What a goal works with."""

    services: Services
    room_store: RoomStore
    roster: Roster
    turns: Turns
    board: Delegation


def review_id(goal_id: str, task_id: str) -> str:
    """The request that creates the session in which that card is reviewed."""
    return f"review-{goal_id}-{task_id}"


def update_cost(goal: Goal, launch: Launch) -> None:
    goal.cost = launch.capped_cost or None
    goal.cost_is_partial = goal.earlier_cost_is_partial or launch.cost_is_partial


def cap_problem(goal: Goal) -> Problem:
    return ReachedCap("cost", goal.max_cost, None).problem


def _is_unchanged(task: Task) -> bool:
    return task.card.work is not None and task.card.work.files == 0


def _ended_by(problem: Problem | None) -> OarlockError:
    """A goal's work ends on a full disk only if it was stopped, which no wait will mend."""
    if problem is None or problem.code == "disk_full":
        return OarlockError("goal_card_stopped")
    return OarlockError(problem.code, **problem.params)


class GoalRun:
    """Each step is stored together with what it orders, so the next core goes on from there."""

    def __init__(self, crew: Crew, goal: Goal, launch: Launch) -> None:
        self._crew, self.goal, self.launch = crew, goal, launch
        self._board, self._room_store = crew.board, crew.room_store
        self._tasks, self._progressed = (
            crew.board.task_store.tasks,
            crew.board.task_store.progressed,
        )
        self._landing = trio.StrictFIFOLock()
        self.scope, self.ended = trio.CancelScope(), trio.Event()

    async def perform(self) -> None:
        """Until no card can get any further."""
        launches = self._crew.services.launches
        await launches.changed.until(lambda: self.launch.has_environment)
        async with trio.open_nursery() as nursery:
            for card in self.goal.cards:
                nursery.start_soon(self._carry, card.task_id)
            await self._progressed.until(self._is_over)
            nursery.cancel_scope.cancel()

    def _card(self, task_id: str) -> GoalCard:
        return next(card for card in self.goal.cards if card.task_id == task_id)

    def _awaited(self, task_id: str) -> set[str]:
        """The goal's cards that must land before this one begins."""
        after = self._tasks.get(task_id).card.after if self._tasks.exists(task_id) else []
        return {c.task_id for c in self.goal.cards if c.task_id in after and c.step != "landed"}

    def _is_over(self) -> bool:
        """Cards cannot wait in a circle, so if all that are left wait, they wait for a failure."""
        cards = [card for card in self.goal.cards if card.step not in ("landed", "failed")]
        return all(c.step == "waiting" for c in cards) and all(
            self._awaited(card.task_id) for card in cards
        )

    @contextlib.contextmanager
    def _advance(self, task_id: str, step: GoalStep) -> Iterator[GoalCard]:
        with self._room_store.edit_goal(self.goal.id) as goal:
            card = next(each for each in goal.cards if each.task_id == task_id)
            card.step, card.since, card.problem = step, now_ms(), None
            yield card
            if step == "landed":
                task = self._tasks.get(task_id)
                goal.checks = [*dict.fromkeys(goal.checks + task.checks)]
                goal.verified = has_passed(task) and set(goal.checks) == set(task.checks)
                self._extend_offer(goal, card, task.merge_commit)
            update_cost(goal, self.launch)
        self.goal = goal
        self._progressed.notify()

    def _extend_offer(self, goal: Goal, landed: GoalCard, commit: str | None) -> None:
        """The goal went on after its branch got a card. Once that is merged, it needs another."""
        if not ((task_id := goal.task_id) and self._tasks.exists(task_id)):
            goal.task_id = None
        elif not (merge_commit := self._tasks.get(task_id).merge_commit):
            self._board.extend_branch(task_id, f"- {landed.title}", goal.checks)
        elif commit:
            goal.merged = [*goal.merged, Inherited(task_id, f"{commit}^", merge_commit)]
            goal.task_id = None

    def _builders_words(self, task_id: str) -> Post | None:
        """How its builder's last turn ended."""
        card = self._tasks.get(task_id).card if self._tasks.exists(task_id) else None
        if not (card and card.assignee and card.work and (session_id := card.work.session_id)):
            return None
        with contextlib.suppress(OarlockError):  # The user may have deleted the session.
            text, position = self._crew.turns.closing_words(session_id)
            post = Post("text", card.assignee, text.strip()[-MAX_WORDS_CHARS:], task_id=task_id)
            post.goal_id, post.session_id, post.entry_position = self.goal.id, session_id, position
            return post if post.text else None
        return None

    def _let_builder_explain(self, task_id: str) -> None:
        """When a card comes to nothing, only its builder may know why. This wakes nobody."""
        if post := self._builders_words(task_id):
            room_id, once = self.goal.room_id, f"{post.session_id}-{post.entry_position}"
            if not self._room_store.tables.by_request(room_id, once):
                post.text = f"#{task_id}: {post.text}"
                self._room_store.append(room_id, post, once)

    def _say(self, kind: PostKind, task_id: str, text: str, problem: Problem | None = None) -> None:
        cause = f" {prompts.in_english(problem)}" if problem else ""
        post = Post(kind, "", f"#{task_id} {text}{cause}", problem=problem)
        post.goal_id, post.task_id = self.goal.id, task_id
        self._room_store.append(self.goal.room_id, post)

    async def _carry(self, task_id: str) -> None:
        folder, waits = self._crew.services.store.folder.path, itertools.count()
        while self._card(task_id).step != "landed":
            use_environ(self.launch.variables)
            try:
                await self._step(task_id)
            except Exception as error:
                if await is_for_lack_of_room(error, folder):
                    await await_room(folder, next(waits))
                else:
                    self._fail(task_id, problem_of(error))

    def _fail(self, task_id: str, problem: Problem) -> None:
        with self._advance(task_id, "failed") as card:
            card.problem = problem
            if problem.code != "cap_cost":  # The goal says that once for all.
                self._let_builder_explain(task_id)
                self._say("card_failed", task_id, "did not get done.", problem)

    async def _step(self, task_id: str) -> None:
        if self._card(task_id).step == "failed":
            await self._progressed.until(functools.partial(self._is_taken_up, task_id))
            with self._advance(task_id, "building"):
                return
        await self._progressed.until(lambda: not is_busy(self._tasks.get(task_id)))
        task, card = self._tasks.get(task_id), self._card(task_id)
        if task.merge_commit:
            self._record_landing(task_id, f"landed on {self.goal.branch}.")
        elif card.step == "waiting" and self._awaited(task_id):
            await self._progressed.wait()
        elif card.step == "waiting":
            with self._advance(task_id, "building"):
                if state_of(task) != "ready":
                    self._order(task, "work")
        elif card.step == "landing":
            await self._land(task_id)
        elif state_of(task) != "ready":
            raise _ended_by(task.problem)
        elif card.step == "reviewing":
            await self._review(task)
        else:
            is_due = self.goal.reviewer and not card.approved and card.rounds < MAX_ROUNDS
            is_due = is_due and not _is_unchanged(task)
            with self._advance(task_id, "reviewing" if is_due else "landing") as card:
                card.reviews += bool(is_due)

    def _is_taken_up(self, task_id: str) -> bool:
        """Whether the user has gone on with a card that failed."""
        return self._tasks.exists(task_id) and is_busy(self._tasks.get(task_id))

    def _record_landing(self, task_id: str, text: str) -> None:
        with self._advance(task_id, "landed"):
            self._say("card_landed", task_id, text)

    def _order(self, task: Task, kind: OrderKind, text: str = "") -> None:
        crew, goal = self._crew, self.goal
        if self.launch.capped_cost >= goal.max_cost:
            raise _ended_by(cap_problem(goal))
        builder = crew.roster.active(task.card.assignee or "builder")
        effort = crew.services.store.preferences.settings().effort
        model = crew.turns.model_of(builder, goal.model)
        order = Order(new_id(), kind, model, effort, goal.mode, text)
        self._board.begin(task.card.id, order, self.launch)

    async def _review(self, task: Task) -> None:
        crew, goal, task_id = self._crew, self.goal, task.card.id
        assert task.place
        reviewer, card = crew.roster.active(goal.reviewer or ""), self._card(task_id)
        where = goal.room_id, task.place.folder, f"{reviewer.name} · #{task_id} {task.card.title}"
        session_id = crew.turns.open_session(review_id(goal.id, task_id), reviewer, *where, [])
        patch = await self._board.patch(task_id)
        words = self._builders_words(task_id)
        text = prompts.review_request(task, goal, patch, words, is_again=card.rounds > 0)
        request_id, model = f"review-{card.reviews}", crew.turns.model_of(reviewer, goal.model)
        answer, position = await self._ask(session_id, request_id, text, model)
        if not prompts.VERDICT.search(answer):
            again = f"{request_id}-verdict", prompts.NO_VERDICT
            answer, position = await self._ask(session_id, *again, model)
        approved, comments = prompts.read_verdict(answer[-MAX_POST_CHARS:])
        post = Post("approved" if approved else "changes", reviewer.id, comments, task_id=task_id)
        post.goal_id, post.session_id, post.entry_position = goal.id, session_id, position
        await self._progressed.until(lambda: not is_busy(self._tasks.get(task_id)))
        if self._tasks.get(task_id).merge_commit:  # The user did not wait for it.
            return
        with self._advance(task_id, "landing" if approved else "building") as card:
            card.approved, card.rounds = approved, card.rounds + (not approved)
            self._room_store.append(goal.room_id, post)
            if not approved:
                self._order(task, "feedback", prompts.feedback(reviewer, comments))

    async def _ask(
        self, session_id: str, request_id: str, text: str, model: str
    ) -> tuple[str, int]:
        """The reviewer's answer, and its position."""
        message = Message(request_id, text, origin="review_request")
        session = await self._crew.turns.take(session_id, message, model, self.launch)
        ending = session.last_ending()
        if not ending or ending.outcome != "completed":
            raise _ended_by(ending.problem if ending else None)
        return last_answer(session)

    def _siblings(self) -> list[Task]:
        ids = (card.task_id for card in self.goal.cards)
        return list(map(self._tasks.get, filter(self._tasks.exists, ids)))

    async def _land(self, task_id: str) -> None:
        """It must pass the checks of all that landed before it, so that the branch passes all."""
        async with self._landing:
            # A merge that the last core left open is under way without the lock.
            await self._progressed.until(lambda: "merging" not in map(state_of, self._siblings()))
            if is_busy(task := self._tasks.get(task_id)) or task.merge_commit:
                return
            landed = [each for each in self._siblings() if each.merge_commit]
            earlier = [*self.goal.checks, *(check for each in landed for check in each.checks)]
            self._board.add_checks(task_id, earlier)
            if _is_unchanged(task):
                await self._confirm(task)
                return
            try:
                await self._board.land(task_id, self.goal.mode, self.launch)
            except OarlockError as error:
                if not self._sends_back(task, error.problem, len(landed)):
                    raise

    async def _confirm(self, task: Task) -> None:
        """A card that changed nothing has no merge, but its checks must pass on today's branch."""
        task_id = task.card.id
        self._order(task, "resolve")
        await self._progressed.until(lambda: not is_busy(self._tasks.get(task_id)))
        if state_of(task := self._tasks.get(task_id)) == "ready" and _is_unchanged(task):
            self._let_builder_explain(task_id)
            self._record_landing(task_id, "needed no change.")
        else:
            with self._advance(task_id, "building"):
                return

    def _sends_back(self, task: Task, problem: Problem, landed: int) -> bool:
        """A card is not to blame for a branch that has moved on since its last attempt."""
        task_id, card = task.card.id, self._card(task.card.id)
        returns = card.returns if card.returned_at == landed else 0
        if problem.code not in FOR_THE_BUILDER or returns >= MAX_RETURNS:
            return False
        with self._advance(task_id, "building") as card:
            card.returns, card.returned_at = returns + 1, landed
            self._say("card_returned", task_id, "went back to its builder.", problem)
            self._order(task, "resolve")
        return True
