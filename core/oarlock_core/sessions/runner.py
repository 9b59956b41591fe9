"""Runs a session's turns and compactions, each from its beginning to its end."""

import contextlib
import functools
from collections.abc import Awaitable, Callable

import trio
from msgspec.structs import replace

from ..agent import Compactor, run_turn
from ..protocol.entries import AssistantMessage, Entry, Note, Outcome, TurnEnded, TurnStarted
from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import Activity, Message, Wait
from ..protocol.inbox import Ending, InboxItem
from ..protocol.prompts import Caps
from ..protocol.stamps import now_ms
from ..protocol.traces import RunKind
from ..providers import is_external
from ..system import use_environ
from ..traces import Recorder
from . import recovery
from .backlog import is_disk_full
from .display import TurnDisplay
from .ending import close_calls, end_turn, entries_of_open_turn, repair, roll_back_writes
from .external import run_external_turn
from .full_disk import await_room
from .host import SessionHost
from .launches import Launch
from .services import problem_of
from .state import SessionState
from .team import Team

RESUME = "The last turn ended early. Go on with the user's request from where it stopped."
Routine = Callable[[], Awaitable[object]]


class TurnRunner:
    """Owns the session's activity. `repair_unsaved` ends a turn whose ending a full disk refused,
    and is called once there is room."""

    def __init__(
        self, state: SessionState, team: Team, repair_unsaved: Callable[[], Awaitable[None]]
    ) -> None:
        self._state, self._team, self._services = state, team, state.services
        self._repair_unsaved = repair_unsaved
        self._display = TurnDisplay(state)
        self._scope = trio.CancelScope()
        self._halted_as: Outcome = "cancelled"
        self._waits_for_room = 0
        # Whether a call may have run whose result a full disk refused.
        self._lost_result = False

    def launch(self, launch: Launch) -> SessionHost:
        """From here on, the calling task has the launch's environment."""
        use_environ(launch.variables)
        if before := self._state.launch:
            before.set_working(self._state, False)
        self._state.launch = launch
        self._state.count_crashes(0)
        return self._new_host()

    def _new_host(self) -> SessionHost:
        return SessionHost(self._state, self._team, self._display)

    def _equip(self, host: SessionHost) -> None:
        policy = self._state.workspace.policy
        policy.create_folders()
        policy.allow(self._state.launch.terms.allow if self._state.launch else ())
        policy.skills = host.briefing.readable_skills()
        self._state.measure_context(host.history.tokens, host.model.window)

    def begin(
        self, host: SessionHost, request_id: str, queued: list[Message], entries: list[Entry]
    ) -> None:
        """The user's words are stored before anything else can go wrong."""
        state, table, services = self._state, self._state.journal.table, self._services
        assert state.launch
        turn = next((started.turn or 0 for started in table.of_kind(TurnStarted, limit=1)), 0) + 1
        self._equip(host)
        services.launches.save(state.launch)
        state.save_progress()
        table.set_slot("prefix", host.history.frozen)
        caps = state.launch.terms.caps
        table.set_slot("caps", None if caps == Caps() else caps)
        services.clients.follow(state.launch.terms.client_id, state.info.id)
        earlier = [entry for message in queued for entry in host.entries_for_queued(message)]
        opening = [TurnStarted(request_id, turn=turn), *host.changed_notes(), *earlier, *entries]
        state.commit(opening, [message for message in state.queue if message not in queued])
        state.measure_context(host.history.tokens, host.model.window)
        self._activate(Activity(turn, now_ms(), "model"))
        trace = self.begin_trace("turn")
        for entry in opening:
            trace.observe(entry)
        services.nursery.start_soon(self._run_turn, functools.partial(self._work, host))
        if not state.lead:
            with contextlib.suppress(OarlockError):  # The turn has begun, whatever the lists say.
                services.inbox.dismiss([state.info.id])
                services.board.launch_turn(state.info.id, state.launch)

    async def recover(self, crashed: bool, with_attached: bool) -> bool:
        """Goes on with the turn that the last core left open. False if that is not wanted."""
        state, launches = self._state, self._services.launches
        progress = recovery.stored_progress(state)
        launch = launches.load(progress.launch_id) if progress else None
        if not (progress and launch and (launch.terms.detached or with_attached)):
            return False
        crashed = crashed and recovery.was_at_work(state)
        crashes = 0 if state.lead else progress.crashes + crashed
        if crashes >= recovery.MAX_CRASHES:
            await repair(state, self._team, Problem("crashed_repeatedly", {"times": crashes}))
            self._report_ending(launch)
            self.release()
            return True
        await roll_back_writes(state)
        self._services.traces.close_abandoned(state.info.id)
        self.begin_trace("turn").resume(*state.journal.table.of_kind(TurnStarted, limit=1))
        await recovery.close_begun_calls(state, progress, crashed)
        state.launch, state.old_questions = launch, progress.asking
        state.count_crashes(crashes)
        loaded = {request_id: launches.load(each) for request_id, each in progress.queued.items()}
        state.queued_launches = {request_id: each for request_id, each in loaded.items() if each}
        wait = Wait("restart", now_ms())
        self._activate(Activity(state.journal.open_turn, now_ms(), "model", wait=wait))
        await self._team.recover(crashed)
        self._services.nursery.start_soon(self._run_turn, self._reopen)
        return True

    async def _reopen(self) -> None:
        state = self._state
        await recovery.await_environment(state)
        async with trio.open_nursery() as nursery:
            if state.crashes == recovery.MAX_CRASHES - 1 and not state.old_questions:
                await nursery.start(recovery.serve_probation, state, self._services.probation)
            state.show_wait(None)
            host = self._new_host()
            self._equip(host)
            if is_external(state.info.model):
                host.commit(Note("event", RESUME))
            await self._work(host, recovery.unfinished_answer(state))
            nursery.cancel_scope.cancel()

    def begin_trace(self, kind: RunKind) -> Recorder:
        self._state.trace = Recorder(self._services.traces, self._state.info, kind)
        return self._state.trace

    def end_trace(self, outcome: Outcome, problem: Problem | None) -> None:
        if trace := self._state.trace:
            trace.end(outcome, problem)
        self._state.trace = None

    def _activate(self, activity: Activity) -> None:
        assert self._state.launch
        self._scope, self._halted_as = trio.CancelScope(), "cancelled"
        self._waits_for_room, self._lost_result = 0, False
        self._state.activity = replace(activity, detached=self._state.launch.terms.detached)
        self._state.refresh()

    async def _attempt(
        self, job: Routine, *helpers: Routine, first: Routine | None = None
    ) -> tuple[Outcome, Problem | None]:
        """Runs until the job ends. Whatever goes wrong stays inside this activity."""
        try:
            with self._scope:
                if first:
                    await first()
                async with trio.open_nursery() as nursery:
                    for helper in helpers:
                        nursery.start_soon(helper)
                    await job()
                    nursery.cancel_scope.cancel()
                return "completed", None
        except Exception as error:
            return "failed", problem_of(error)
        return self._halted_as, None

    async def _work(self, host: SessionHost, unfinished: AssistantMessage | None = None) -> None:
        if is_external(self._state.info.model):
            await run_external_turn(host, self._state)
        else:
            await host.join_tools()
            await run_turn(host, unfinished)

    async def _run_turn(self, work: Routine, first: Routine | None = None) -> None:
        state, launch = self._state, self._state.launch
        assert launch
        use_environ(launch.variables)
        outcome: Outcome | None = None
        problem = None
        try:
            helpers = [self._display.publish_draft, state.workspace.prepare_snapshots]
            helpers.append(launch.enforce_time_cap)
            outcome, problem = await self._attempt(work, *helpers, first=first)
            if problem and launch.was_declined and problem == launch.stopped_at_cap:
                outcome = "cancelled"
        finally:
            with trio.CancelScope(shield=True):
                if outcome is None and state.suspending and not self._scope.cancel_called:
                    await self._suspend()
                else:
                    await self._end_turn(launch, outcome or "interrupted", problem)

    async def _suspend(self) -> None:
        """Leaves the turn open for the next core, which is to find no call begun."""
        state = self._state
        with contextlib.suppress(OarlockError, OSError):
            await roll_back_writes(state)
            progress = recovery.stored_progress(state)
            if not (progress and progress.asking):
                entries = entries_of_open_turn(state)
                state.commit(await close_calls(state, entries, cleanly=not self._lost_result))
        self.end_trace("interrupted", None)

    def _once_there_is_room(self, launch: Launch, work: Routine) -> bool:
        """Whether the turn stays open for that work, as a detached one does unless stopped."""
        if not launch.terms.detached or self._scope.cancel_called:
            return False
        services, self._scope = self._services, trio.CancelScope()
        wait = functools.partial(await_room, services.store.folder.path, self._waits_for_room)
        self._waits_for_room += 1
        self._state.show_wait(Wait("disk", now_ms()))
        services.nursery.start_soon(self._run_turn, work, wait)
        return True

    async def _go_on_after_full_disk(self) -> None:
        await roll_back_writes(self._state)
        await recovery.close_after_full_disk(self._state)
        self._lost_result = False
        await self._reopen()

    async def _end_turn(self, launch: Launch, outcome: Outcome, problem: Problem | None) -> None:
        state = self._state

        async def end_likewise() -> None:
            if problem:
                raise OarlockError(problem.code, **problem.params)

        if problem and problem.code == "disk_full":
            self._lost_result = True
            if self._once_there_is_room(launch, self._go_on_after_full_disk):
                return
        try:
            await roll_back_writes(state)
            cleanly = not self._lost_result and (problem is None or problem.code == "cap_minutes")
            await end_turn(state, self._team, outcome, problem, cleanly)
        except Exception as error:
            is_over = outcome in ("completed", "failed")
            if is_over and is_disk_full(error) and self._once_there_is_room(launch, end_likewise):
                return
            state.unsaved = problem or problem_of(error)
            self._services.backlog.defer(f"turn {state.info.id}", self._repair_unsaved)
        self.end_trace("failed" if state.unsaved else outcome, state.unsaved or problem)
        # A message from someone else is still wanted when this turn's client has gone.
        went_on = outcome in ("completed", "interrupted") and not state.unsaved and self._go_on()
        if not went_on:
            self._report_ending(launch)
            self.release()

    def _go_on(self) -> bool:
        """Starts the next queued message, if it can. Otherwise the queue stays as it is."""
        state, services = self._state, self._services
        message = next(iter(state.queue), None)
        launch = state.queued_launches.get(message.request_id) if message else None
        if not (message and launch) or self.is_abandoned(launch):
            return False
        if services.shutdown.stopping and not services.shutdown.suspends(launch):
            return False
        with contextlib.suppress(OarlockError, OSError):
            self.begin(self.launch(launch), message.request_id, [message], [])
            return True
        return False

    def last_ending(self) -> TurnEnded | None:
        state = self._state
        if state.unsaved:
            return TurnEnded("failed", state.info.mode, state.unsaved)
        return next(iter(state.journal.table.of_kind(TurnEnded, limit=1)), None)

    def _report_ending(self, launch: Launch) -> None:
        """A task's run reports for its sessions, and so does a room."""
        info, services = self._state.info, self._services
        if not launch.terms.detached or info.parent or info.room_id:
            return
        with contextlib.suppress(OarlockError):
            last = self.last_ending()
            is_news = last and (last.outcome != "cancelled" or last.problem)
            if last and is_news and not services.board.task_of(info.id):
                cost, partial = launch.cost, launch.cost_is_partial
                ending = Ending(last.outcome, last.problem, last.refused, cost, False, partial)
                about = info.title, info.project, now_ms(), True, info.id
                services.inbox.add_ending(InboxItem(info.id, "ended", *about, ending=ending))

    def begin_compaction(self, launch: Launch) -> SessionHost:
        host = self.launch(launch)
        self._state.measure_context(host.history.tokens, host.model.window)
        self._activate(Activity(None, now_ms(), "compacting"))
        self.begin_trace("compaction")
        return host

    async def compact(self, host: SessionHost, instructions: str) -> None:
        outcome: Outcome = "interrupted"
        problem = None
        try:
            outcome, problem = await self._attempt(
                functools.partial(Compactor(host, instructions).compact, "manual")
            )
            self._state.commit([])  # Stores the new size of the context.
        finally:
            self.end_trace(outcome, problem)
            if outcome == "cancelled" or not self._go_on():
                self.release()
        if problem:
            raise OarlockError(problem.code, **problem.params)

    async def halt(self, outcome: Outcome) -> None:
        scope, self._halted_as = self._scope, outcome
        scope.cancel()
        await self._state.changed.until(
            lambda: not self._state.activity or self._scope is not scope
        )

    def is_abandoned(self, launch: Launch) -> bool:
        """Attached work whose client has gone."""
        terms = launch.terms
        return not terms.detached and terms.client_id not in self._services.clients.connected

    def release(self) -> None:
        state = self._state
        if state.launch:
            state.launch.set_working(state, False)
        state.activity = state.launch = None
        state.queued_launches, state.old_questions = {}, {}
        state.workspace.shell.release()
        try:
            state.refresh()
        except OarlockError:  # It may just have been deleted.
            state.changed.notify()
