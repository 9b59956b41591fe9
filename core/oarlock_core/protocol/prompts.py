"""What a turn asks the user, and the answers."""

from typing import Literal

from msgspec import Struct

from .changes import FileDiff

Mode = Literal["plan", "ask", "auto", "unrestricted"]

# In rising order of consequence.
EffectKind = Literal[
    "call",  # of a tool that has no other effect, which a rule asks about
    "read",
    "inspect",  # a command that provably only reads
    "run",
    "write",
    "read_outside",
    "git_write",
    "registries",  # the hosts that the user's package tools download from
    "host",
    "read_variable",  # one of the environment that is withheld from commands
    "read_secret",
    "git_fetch",  # the target is the remote's address
    "fetch",  # reads a web page; the target is its host
    "mcp_call",  # the target is `server/tool`
    "external",  # what an external agent asks permission for
    "host_port",
    "network",
    "git_push",
    "write_uncaptured",  # a file or folder in the project that undo could not bring back
    "write_protected",  # git's own files, or a secret
    "write_runs_later",  # a file that an editor, git or another agent runs, outside the sandbox
    "write_home",  # in a project that holds the home folder
    "write_outside",
    "opaque",  # a command whose program is known only once it runs
    "discard",
    "delete",
    "force_push",
]


RuleDecision = Literal["allow", "ask", "deny"]


class PermissionRule(Struct, frozen=True, forbid_unknown_fields=True):
    """A rule that the user wrote, such as `Bash(npm test:*)`. With no `project`, it is for all."""

    decision: RuleDecision
    text: str
    project: str | None = None


class Effect(Struct, frozen=True):
    """One consequence of a call. A grant covers exactly one effect.

    `target` is a resolved absolute path, a port or a name, or empty. `command` is the part of a
    shell command that has the effect; where it ends in ` *`, any further arguments are covered,
    and `*` alone is every command.
    `unfenced` marks one that no sandbox holds, which a grant for a sandboxed run never covers.
    `identity` stands for an MCP server's command or address, since its name may be used again.
    """

    kind: EffectKind
    target: str = ""
    command: str = ""
    unfenced: bool = False
    identity: str = ""


# What acts as a rule that asks, though the user wrote none.
RuleCause = Literal["hook", "hook_failed", "rules_unreadable"]


class Ruling(Struct, frozen=True):
    """The decision on one effect. `label` is its target, project-relative where it can be.

    `rule` is the text of the rule that decided it, if one did. With a `cause` it names the file
    instead, and then any reason that a hook gave.
    """

    effect: Effect
    label: str
    decision: Literal["allow", "ask", "deny"]
    reason: Literal[
        "mode", "granted", "sandboxed", "no_sandbox", "always_asks", "dangerous", "rule"
    ]
    rule: str | None = None
    cause: RuleCause | None = None


class ApprovalPrompt(Struct, frozen=True, tag="approval", tag_field="kind"):
    """`headline` is the worst effect asked about; `reason` is the model's own words.

    A `dangerous` action can be allowed only once. `summary_complete` says that the rulings
    already show all of `command`. `sandboxed` matters only when there is a command.
    `details` is whatever else must be read first, such as a URL or a call's arguments, and
    `agent` names the sub-agent that asks. With `after_call` the call has run, and the question is
    about something that it left.
    """

    id: str
    call_id: str
    tool: str
    headline: EffectKind
    dangerous: bool
    rulings: list[Ruling]
    command: str | None
    summary_complete: bool
    sandboxed: bool
    reason: str | None
    preview: FileDiff | None
    details: str | None = None
    agent: str | None = None
    after_call: bool = False


class Question(Struct, frozen=True):
    question: str
    options: list[str] = []


class QuestionPrompt(Struct, frozen=True, tag="question", tag_field="kind"):
    id: str
    call_id: str
    questions: list[Question]


# `tokens` counts those of unknown price, and `failures` steps in a row in which every call failed.
CapKind = Literal["cost", "tokens", "steps", "minutes", "day_cost", "failures"]


class CapPrompt(Struct, frozen=True, tag="cap", tag_field="kind"):
    """A cap of the settings was reached. `once` allows `more`, and `deny` ends the turn."""

    id: str
    cap: CapKind
    limit: float
    more: float


class Caps(Struct, frozen=True, forbid_unknown_fields=True):
    """Limits for one turn, or one run of a task, sub-agents included. Reaching one ends the work.

    `cost` is in US dollars and `steps` counts model requests. Null leaves it to the settings.
    """

    cost: float | None = None
    steps: int | None = None
    minutes: float | None = None

    def filled_from(self, other: "Caps") -> "Caps":
        return Caps(
            self.cost or other.cost, self.steps or other.steps, self.minutes or other.minutes
        )


Prompt = ApprovalPrompt | QuestionPrompt | CapPrompt

ApprovalChoice = Literal["once", "session", "project", "deny"]


class Grant(Struct, frozen=True):
    """Holds for one session, or for the whole project when `session_id` is null."""

    id: int
    effect: Effect
    session_id: str | None
    created_at: int
