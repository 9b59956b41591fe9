"""All that is known of one loaded session, and the one place that publishes it."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..protocol import PROTOCOL_VERSION
from ..protocol.changes import FileChange
from ..protocol.entries import AssistantMessage, Entry, TurnEnded
from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import (
    Activity,
    Agent,
    Draft,
    Message,
    SessionInfo,
    SessionSnapshot,
    Status,
    Totals,
    Wait,
)
from ..protocol.prompts import ApprovalPrompt, CapPrompt, Prompt
from ..providers import is_external
from ..system import Signal
from ..traces import Recorder
from .feed import Feed
from .journal import Journal
from .launches import Launch
from .prompts import Prompts
from .services import Services

# A turn that gets this far after a crash did not cause it.
STEPS_THAT_CLEAR_CRASHES = 20


def _call_awaiting(prompt: Prompt) -> str:
    """The call that has yet to run, and that the next core may therefore take up."""
    if isinstance(prompt, CapPrompt) or (isinstance(prompt, ApprovalPrompt) and prompt.after_call):
        return ""
    return prompt.call_id


def _as_agent(info: SessionInfo, totals: Totals, activity: Activity | None = None) -> Agent:
    assert info.parent
    name, role = info.parent.task_name, info.parent.role
    since = activity.started_at if activity else None
    return Agent(info.id, name, role, info.state, info.outcome, since, totals)


class Progress(Struct):
    """What the next core needs, beside the journal, to go on with the open turn.

    `queued` names each queued message's launch, and `asking` each open prompt's call. A `parked`
    turn was doing nothing, and so is not to blame for a crash.
    """

    launch_id: str
    queued: dict[str, str] = {}
    asking: dict[str, str] = {}
    parked: bool = False
    crashes: int = 0


class SessionState:
    """A sub-agent's `lead` is set when the lead gives it work.

    `launch` is that of the `activity`. `old_questions` were open when the last core stopped, and
    are about to be asked again. Each of the `watchers` is called after every change.
    """

    def __init__(self, services: Services, info: SessionInfo) -> None:
        self.services = services
        self.info = info
        lead_id = info.parent.lead_id if info.parent else None
        self.feed = Feed(
            info.id, Status(), functools.partial(services.clients.emit_update, lead_id)
        )
        self.journal = Journal(services.store, info.id, self.feed)
        self.prompts = Prompts(self.publish)
        self.workspace = services.machine.workspace(
            info.id, Path(info.project), self._announce_writes, self._on_jobs
        )
        self.queue = self._stored_queue()
        self.activity: Activity | None = None
        self.unsaved: Problem | None = None
        self.lead: SessionState | None = None
        self.launch: Launch | None = None
        self.queued_launches: dict[str, Launch] = {}
        self.old_questions: dict[str, str] = {}
        self.crashes = self._steps_since_crash = 0
        self.watchers: set[Callable[[SessionState], None]] = set()
        self._asking: dict[str, str] = {}
        self._job_owners: dict[str, str | None] = {}
        self._progress: Progress | None = None
        self._in_inbox: object = None
        self.agents: dict[str, Agent] = {}
        self.trace: Recorder | None = None
        self.changed = Signal()
        self._load_agents()
        self.feed.status = self._status()
        self._published = replace(info)

    def _announce_writes(self, steps: Sequence[FileChange]) -> None:
        self.journal.table.set_slot("writing", steps)

    def _on_jobs(self) -> None:
        if not self.activity:  # A turn's commands share the network, which its end frees.
            self.workspace.shell.release()
        terms = self.launch and self.launch.terms
        owner = terms.client_id if terms and not terms.detached else None
        jobs, known = self.workspace.shell.running_jobs(), self._job_owners
        self._job_owners = {job.id: known.get(job.id, owner) for job in jobs}
        self.publish()

    def jobs_of(self, client_id: str) -> list[str]:
        """Those that its attached turns started."""
        return [job_id for job_id, owner in self._job_owners.items() if owner == client_id]

    def _stored_queue(self) -> list[Message]:
        return self.journal.table.slot("queue", list[Message]) or []

    def _load_agents(self) -> None:
        """Those that are running report for themselves."""
        store = self.services.store
        for info in store.sessions.led_by(self.info.id):
            if info.id not in self.agents or not self.agents[info.id].started_at:
                self.agents[info.id] = _as_agent(info, store.journal(info.id).progress()[1])

    @property
    def has_steering(self) -> bool:
        return any(message.when_busy == "steer" for message in self.queue)

    @property
    def top(self) -> "SessionState":
        """The session that the user deals with: its lead, or itself."""
        return self.lead or self

    @property
    def suspending(self) -> bool:
        return self.launch is not None and self.services.shutdown.suspends(self.launch)

    @property
    def parked(self) -> bool:
        """Whether it only waits, so that stopping the core now would cut nothing short."""
        activity = self.activity
        waits = activity is None or activity.wait or activity.phase == "agents"
        return bool(waits or self._asking or self.old_questions)

    @contextlib.contextmanager
    def asking(self, prompt: Prompt) -> Iterator[bool]:
        """Yields whether the user has not been asked this before."""
        is_new, self.old_questions = prompt.id not in self.old_questions, {}
        self._asking[prompt.id] = _call_awaiting(prompt)
        try:
            self.publish()
            yield is_new
        finally:
            del self._asking[prompt.id]
            self.publish()

    def forget_old_questions(self) -> None:
        if self.old_questions:
            self.old_questions = {}
            self.publish()

    def show_wait(self, wait: Wait | None) -> None:
        if self.activity and self.activity.wait != wait:
            self.activity = replace(self.activity, wait=wait, retry=None)
            self.publish()

    def count_crashes(self, crashes: int) -> None:
        self.crashes, self._steps_since_crash = crashes, 0

    def count_step(self) -> None:
        self._steps_since_crash += 1
        if self._steps_since_crash >= STEPS_THAT_CLEAR_CRASHES:
            self.crashes = 0

    def save_usage(self, launch: Launch) -> None:
        """If the disk is full, the next commit says so."""
        with contextlib.suppress(OarlockError), self.services.launches.spending(launch) as store:
            self.journal.save_totals(store)
        self.publish()

    def save_progress(self) -> None:
        assert self.launch
        queued = {request_id: launch.id for request_id, launch in self.queued_launches.items()}
        asking = self._asking | self.old_questions
        parked = self.parked and self.activity is not None
        progress = Progress(self.launch.id, queued, asking, parked, self.crashes)
        if progress != self._progress:
            self.journal.table.set_slot("progress", progress)
            self._progress = progress

    def _status(self) -> Status:
        jobs = self.workspace.shell.running_jobs()
        prompts, totals, agents = self.prompts.open(), self.journal.totals, self.agents.values()
        rest = self.unsaved, [*agents], self.workspace.capture
        return Status(self.activity, prompts, self.queue, jobs, totals, *rest)

    def publish(self) -> None:
        status = self._status()
        self.feed.set_status(status)
        self.info.state = "idle"
        if self.activity:
            self.info.state = "waiting" if status.prompts or self._asking else "running"
        if self.launch and self.activity:
            self.launch.set_working(self, not self.parked)
            # Questions that a shutdown cancels are still open.
            if self.journal.open_turn and not self.services.shutdown.stopping:
                with contextlib.suppress(OarlockError):  # The next commit says what is wrong.
                    self.save_progress()
        if self.info != self._published:
            self._published = replace(self.info)
            self.services.emit(self._published)
        if self.lead:
            self.lead.agents[self.info.id] = _as_agent(self.info, status.totals, self.activity)
            self.lead.publish()
        else:
            self._publish_to_inbox(status)
        for watcher in list(self.watchers):
            watcher(self)
        self.changed.notify()

    def _publish_to_inbox(self, status: Status) -> None:
        waits = self.activity and (self.wait, self.info.title, status.prompts)
        if (shown := (waits, status.jobs)) != (self._in_inbox or (None, [])):
            self._in_inbox = shown
            self.services.inbox.mark_changed()

    @property
    def wait(self) -> Wait | None:
        return self.activity.wait if self.activity else None

    def refresh(self) -> None:
        """Reads the session's stored row again, and publishes it."""
        self.info = self.services.store.sessions.get(self.info.id)
        self._load_agents()
        self.publish()

    def commit(self, entries: Sequence[Entry], queue: list[Message] | None = None) -> None:
        """What has been spent is stored with each answer, and with the turn's end."""
        if self.launch and any(isinstance(each, AssistantMessage | TurnEnded) for each in entries):
            with self.services.launches.spending(self.launch) as store:
                self.journal.commit(entries, queue, store)
        else:
            self.journal.commit(entries, queue)
        if queue is not None:
            self._take_queue(queue)
        if self.trace:
            for entry in entries:
                self.trace.observe(entry)

    def set_queue(self, queue: list[Message]) -> None:
        self.journal.table.set_slot("queue", queue)
        self._take_queue(queue)
        self.publish()

    def _take_queue(self, queue: list[Message]) -> None:
        self.queue = queue
        for request_id in self.queued_launches.keys() - {each.request_id for each in queue}:
            del self.queued_launches[request_id]

    def measure_context(self, tokens: int, window: int) -> None:
        """Stored with the next commit. An external agent reports its own."""
        if is_external(self.info.model):
            return
        totals = self.journal.totals
        self.journal.totals = replace(totals, context_tokens=tokens, context_window=window)

    def snapshot(self) -> SessionSnapshot:
        feed, journal = self.feed, self.journal
        return SessionSnapshot(
            version=PROTOCOL_VERSION,
            epoch=feed.epoch,
            sequence=feed.sequence,
            session=replace(self.info),
            page=journal.page(journal.head + 1, "before"),
            draft=feed.draft and Draft(feed.draft.id, list(feed.draft.blocks)),
            tools=list(feed.tools.values()),
            status=feed.status,
            plan=journal.plan(),
            undone=sorted(journal.disk.undone()),
        )
