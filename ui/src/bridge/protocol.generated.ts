// Generated from core/oarlock_core/protocol by scripts/generate_types.py. Do not edit.

export const PROTOCOL_VERSION = 1;

export type AcknowledgeOutput = {
  terminal_id: string;
  end: number;
};

export type AcknowledgeTunnel = {
  tunnel_id: string;
  size: number;
};

/** What the session is busy with. A manual compaction has no turn. */
export type Activity = {
  turn: number | null;
  started_at: number;
  phase: Phase;
  retry: Retry | null;
  wait: Wait | null;
  detached: boolean;
};

/** Stores an image (base64 on the wire), scaled down if need be. */
export type AddImage = {
  name: string;
  data: string;
};

export type AddRepository = {
  project_id: string;
  path: string;
};

/** A sub-agent, as its lead sees it. `started_at` is when its open turn began. */
export type Agent = {
  session_id: string;
  task_name: string;
  role: string;
  state: SessionPhase;
  outcome: Outcome | null;
  started_at: number | null;
  totals: Totals;
};

/** Where the agent left the task. Only `ready` means that it finished. */
export type AgentEnding = {
  state: TaskState;
  problem: Problem | null;
};

/** Only an `added` agent is in the model picker. `install` is a preset's command for that. */
export type AgentListing = {
  agent: ExternalAgent;
  added: boolean;
  installed: boolean;
  install: string | null;
};

/** How a sub-agent's turn ended, and what it changed. `text` is its answer, cut if long. */
export type AgentReport = {
  kind: "agent_report";
  session_id: string;
  task_name: string;
  agent_turn: number;
  outcome: Outcome;
  text: string;
  problem: Problem | null;
  changes: FileChange[];
  uncaptured: Uncaptured[];
  refused: RefusedCall[];
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** One answer for each question; an empty one skips it. */
export type Answer = {
  session_id: string;
  prompt_id: string;
  answers: string[];
};

/** Projects come most recently opened first. In the demo, `demo_prompt` is what to send. */
export type AppState = {
  version: string;
  protocol: number;
  settings: Settings;
  projects: Project[];
  demo_prompt: string | null;
};

/** Acts on a file, or on one of its hunks. Refuses if `version` is no longer the file's. */
export type ApplyToFile = {
  project: string;
  action: "stage" | "unstage" | "discard";
  file: ListedChange;
  version?: string | null;
  hunk?: number | null;
};

export type Approval = {
  kind: "approval";
  call_id: string;
  rulings: Ruling[];
  choice: ApprovalChoice;
  feedback: string;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

export type ApprovalChoice = "once" | "session" | "project" | "deny";

/** `headline` is the worst effect asked about; `reason` is the model's own words.

A `dangerous` action can be allowed only once. `summary_complete` says that the rulings
already show all of `command`. `sandboxed` matters only when there is a command.
`details` is whatever else must be read first, such as a URL or a call's arguments, and
`agent` names the sub-agent that asks. With `after_call` the call has run, and the question is
about something that it left. */
export type ApprovalPrompt = {
  kind: "approval";
  id: string;
  call_id: string;
  tool: string;
  headline: EffectKind;
  dangerous: boolean;
  rulings: Ruling[];
  command: string | null;
  summary_complete: boolean;
  sandboxed: boolean;
  reason: string | null;
  preview: FileDiff | null;
  details: string | null;
  agent: string | null;
  after_call: boolean;
};

/** Answers an approval or a cap. `feedback` goes with a denial, and says what to do instead. */
export type Approve = {
  session_id: string;
  prompt_id: string;
  choice: ApprovalChoice;
  feedback?: string;
};

/** Replaces the draft of the same id. `cost` is in US dollars, null when unknown. */
export type AssistantMessage = {
  kind: "assistant";
  model: string;
  blocks: Block[];
  stop_reason: string;
  usage: Usage | null;
  cost: number | null;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Sends this client the output after `offset`. With a `session_id`, the id is a job's. */
export type AttachTerminal = {
  terminal_id: string;
  offset?: number;
  session_id?: string | null;
};

export type AttributeKey = "model" | "effort" | "attempts" | "retried_for" | "stop_reason" | "request_id" | "request_bytes" | "subject" | "call_id" | "permission_reason" | "effects" | "approval_wait_ms" | "sandboxed" | "exit_code" | "output_chars" | "files_changed" | "trigger" | "method" | "tokens_before" | "tokens_after";

/** Returns when the latest sign-in has ended, and fails if it did. */
export type AwaitMcpSignIn = {
  project: string | null;
  name: string;
};

export type Block = Text | Thinking | RedactedThinking | ToolCall;

/** Cards come whole, and `overview` only when it changed. */
export type BoardChanged = {
  cards: Card[];
  deleted: string[];
  overview: Overview | null;
};

/** `setup` runs in each new worktree, after the ignored files in `copy` were put there. */
export type BoardProject = {
  id: string;
  name: string;
  setup: string;
  copy: string[];
  repositories: Repository[];
};

/** For choosing a folder where the system's dialog does not reach. */
export type BrowseFolder = {
  path?: string;
};

/** The first thing that changed since the session's call before, with a little of each side.

`subject` is a setting's name, or a message's number from 1. With `expired` and `unchanged`
nothing changed, and `gap_ms` is or is not long enough to explain the miss. */
export type CacheMiss = {
  cause: "model" | "tools" | "system" | "setting" | "message" | "expired" | "unchanged";
  gap_ms: number;
  subject: string;
  before: string;
  after: string;
};

export type CapKind = "cost" | "tokens" | "steps" | "minutes" | "day_cost" | "failures";

/** A cap of the settings was reached. `once` allows `more`, and `deny` ends the turn. */
export type CapPrompt = {
  kind: "cap";
  id: string;
  cap: CapKind;
  limit: number;
  more: number;
};

/** Limits for one turn, or one run of a task, sub-agents included. Reaching one ends the work.

`cost` is in US dollars and `steps` counts model requests. Null leaves it to the settings. */
export type Caps = {
  cost: number | null;
  steps: number | null;
  minutes: number | null;
};

/** How far the copy for undo has got. `total_bytes` is 0 while `files` are being counted. */
export type CaptureProgress = {
  files: number;
  copied_bytes: number;
  total_bytes: number;
};

/** Cards sort by `rank`. `revision` rises with every change to the task, on the card or not.

It starts only `after` those tasks. `every` is a cron schedule, which is due at `next_run`.
`assignee` is a teammate's id, and the goal is one of that room's. */
export type Card = {
  id: string;
  project_id: string;
  title: string;
  column: Column;
  rank: number;
  priority: Priority | null;
  labels: string[];
  work: Work | null;
  revision: number;
  after: string[];
  every: string;
  next_run: number | null;
  assignee: string | null;
  goal_id: string | null;
  room_id: string | null;
};

/** What the user accepts of a card. */
export type CardPlan = {
  task_id: string;
  title: string;
  description: string;
  checks: string[];
  after: string[];
  assignee: string | null;
};

export type Change = Committed | Delta | DraftDropped | ToolProgress | StatusChanged | Reloaded;

export type ChangeArea = "staged" | "unstaged" | "untracked" | "conflicted" | "branch" | "recorded";

export type ChangeKind = "added" | "modified" | "deleted";

/** `omitted` counts the files past the limit. `discards` are the latest, newest first. */
export type ChangeListing = {
  files: ListedChange[];
  omitted: number;
  discards: Discard[];
};

export type ChangeScope = "turn" | "session" | "uncommitted" | "branch";

/** Several changes to one path, merged. `by_command` files may hold someone else's save. */
export type ChangedFile = {
  path: string;
  kind: ChangeKind;
  added: number;
  removed: number;
  by_command: boolean;
  change_ids: string[];
  unsure: boolean;
  output: boolean;
  moved_to: string | null;
};

/** Starts it, greets it and ends it. The result is the name and version that it gives. */
export type CheckExternalAgent = {
  id: string;
};

export type CheckOutcome = "pending" | "passed" | "failed" | "skipped";

/** Fails unless a tunnel to that port would open. */
export type CheckPort = {
  port: number;
  session_id?: string | null;
};

/** Tests the connection and the key, and refreshes the list of models. */
export type CheckProvider = {
  id: string;
};

/** A command that ran out of time has no exit code. */
export type CheckResult = {
  command: string;
  exit_code: number | null;
  output: string;
  duration_ms: number;
};

/** Restores a missing worktree, then runs the checks. A failure goes to no agent, and a task
whose agent has not finished keeps its state. */
export type CheckTask = {
  task_id: string;
  unsandboxed?: boolean;
  detached?: boolean;
};

/** Settles a conflict that the agent left, with one side's version of the file. */
export type ChooseSide = {
  task_id: string;
  path: string;
  side: "task" | "base";
};

/** Removes build caches, saved command output and snapshots that no session needs. */
export type CleanStorage = Record<string, never>;

export type ClientKind = "window" | "terminal" | "script" | "program";

export type CloseTerminal = {
  terminal_id: string;
};

export type CloseTunnel = {
  tunnel_id: string;
};

export type Cloud = "bedrock" | "vertex";

export type Collision = {
  task_id: string;
  paths: string[];
};

export type Colour = "blue" | "green" | "purple" | "pink" | "gold" | "teal" | "brown" | "grey";

export type Column = "backlog" | "todo" | "in_progress" | "review" | "done";

/** Commits what is staged, or else all but secrets. Returns the commit's hash. */
export type CommitChanges = {
  project: string;
  message: string;
};

/** Appends the entry, and in the same step: an assistant message drops the draft, a tool
result drops its live tool, a plan becomes the plan, and a revert or rewind updates `undone`. */
export type Committed = {
  type: "committed";
  entry: Entry;
};

/** Answers when the compaction has ended. `turn.stop` cancels it.

`instructions` say what the summary should keep. */
export type Compact = {
  session_id: string;
  instructions?: string;
};

/** Up to position `through`, the model sees `summary`, or if that is null no tool output. */
export type Compaction = {
  kind: "compaction";
  trigger: "manual" | "near_limit" | "overflow";
  through: number;
  summary: string | null;
  tokens_before: number;
  tokens_after: number;
  cost: number | null;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Of the answers and tool results in the journal, how many have a span. */
export type Completeness = {
  recorded: number;
  expected: number;
};

export type ConfigureBoardProject = {
  project_id: string;
  name?: string;
  setup?: string;
  copy?: string[];
};

export type ConfigureRoom = {
  room_id: string;
  name?: string;
  pinned?: boolean;
  lead?: string;
  members?: string[];
};

/** Renames it, or changes how it works from the next step on. */
export type ConfigureSession = {
  session_id: string;
  title?: string;
  model?: string;
  effort?: Effort | null;
  mode?: Mode;
};

/** One thing that the model sees. `text` is cut to 2,000 characters. */
export type ContextItem = {
  region: Region;
  label: string;
  tokens: number;
  text: string;
};

/** Token counts are estimates. `items` are the first few and the latest, `omitted` the rest. */
export type ContextReport = {
  window: number;
  regions: Partial<Record<Region, number>>;
  items: ContextItem[];
  omitted: number;
  compactions: Compaction[];
};

/** Apart from `git.changes`, since it has to read every file. */
export type CountLines = {
  project: string;
  scope?: ChangeScope;
  session_id?: string | null;
};

/** The first member leads it. With no name, it is the direct chat with that one. */
export type CreateRoom = {
  project_id: string;
  members: string[];
  name?: string;
};

/** Idempotent by `request_id`. What is left out comes from the settings.

With a `task_id`, the session works where that task does, whatever `project` says. */
export type CreateSession = {
  request_id: string;
  project: string;
  model?: string;
  effort?: Effort | null;
  mode?: Mode;
  task_id?: string | null;
};

/** With no `repository_id`, it is for the project's first repository. */
export type CreateTask = {
  project_id: string;
  title: string;
  description?: string;
  column?: Column;
  priority?: Priority | null;
  labels?: string[];
  checks?: string[];
  repository_id?: string | null;
  in_checkout?: boolean;
  base?: string;
  caps?: Caps;
  refuse_when_away?: boolean;
  registries?: boolean;
  after?: string[];
  every?: string;
};

/** For a new session that is to have its own worktree of the repository that holds `path`.
`text` is its first message, which gives the title. */
export type CreateTaskForWorktree = {
  path: string;
  text: string;
};

/** Reads bytes as a file of theirs would be read. Binary data gives an empty text. */
export type DecodeText = {
  data: string;
};

/** Deletes its tasks too. Refused while one of them runs or has a worktree. */
export type DeleteBoardProject = {
  project_id: string;
};

/** With its members' sessions. Cards and branches stay, and so does the main room. */
export type DeleteRoom = {
  room_id: string;
};

export type DeleteSession = {
  session_id: string;
};

/** Removes its worktree as `task.remove_worktree` does, and the sessions that worked there. */
export type DeleteTask = {
  task_id: string;
  discard?: boolean;
};

/** Adds text to block `index` of the draft, which it begins if the id or index is new. */
export type Delta = {
  type: "delta";
  draft_id: string;
  index: number;
  kind: DraftKind;
  text: string;
};

/** A message for the agent about a failed check, with its log, or about a comment. */
export type DescribeFeedback = {
  project: string;
  feedback_id: string;
};

/** Comments on lines as one message for the agent. */
export type DescribeReview = {
  project: string;
  comments: LineComment[];
};

export type DetachTerminal = {
  terminal_id: string;
};

/** Sends three real requests, which cost a few cents. */
export type DiagnoseModel = {
  model: string;
};

export type DiagnosisName = "tool_call" | "tool_result" | "reasoning" | "image" | "cache";

/** `absent` is something that the model did not offer, and that a session can do without.

A failure has the provider's `problem`, or else the start of the model's wrong `answer`. */
export type DiagnosisResult = {
  name: DiagnosisName;
  status: "passed" | "failed" | "absent" | "not_tried";
  problem: Problem | null;
  answer: string;
};

/** Both versions from their first line to the diff's last, for colouring it as code. */
export type DiffSources = {
  before: string;
  after: string;
};

/** A discarded change that can still be brought back. */
export type Discard = {
  id: string;
  path: string;
  at: number;
};

/** Turns a proposal down, and deletes the cards that came with it. */
export type DiscardGoal = {
  goal_id: string;
};

/** Bytes. */
export type DiskUse = {
  path: string;
  database: number;
  traces: number;
  attachments: number;
  snapshots: number;
  caches: number;
  outputs: number;
};

/** Takes ended items off the list. Going on with their work, or merging it, does so too. */
export type DismissEndings = {
  ids: string[];
};

export type Draft = {
  id: string;
  blocks: DraftBlock[];
};

/** The text of a `tool_call` block is the tool's name. */
export type DraftBlock = {
  kind: DraftKind;
  text: string;
};

/** Has the model describe what `git.commit` would take. Secret files are left out. */
export type DraftCommitMessage = {
  project: string;
  model: string;
  session_id?: string | null;
};

/** The attempt that wrote the draft failed. */
export type DraftDropped = {
  type: "draft_dropped";
};

export type DraftKind = "text" | "thinking" | "tool_call";

export type DraftMerge = {
  task_id: string;
};

/** What a teammate is at: an answer in a room, or a card that it builds or reviews. */
export type Duty = {
  teammate_id: string;
  kind: "answer" | "build" | "review";
  since: number;
  room_id: string | null;
  session_id: string | null;
  task_id: string | null;
  queued: boolean;
};

/** Changes only what is given. Once a task has started, of where it works only `base` can. */
export type EditTask = {
  task_id: string;
  title?: string;
  description?: string;
  priority?: Priority | null;
  labels?: string[];
  checks?: string[];
  repository_id?: string;
  in_checkout?: boolean;
  base?: string;
  comments?: LineComment[];
  caps?: Caps;
  refuse_when_away?: boolean;
  registries?: boolean;
  after?: string[];
  every?: string;
};

/** One consequence of a call. A grant covers exactly one effect.

`target` is a resolved absolute path, a port or a name, or empty. `command` is the part of a
shell command that has the effect; where it ends in ` *`, any further arguments are covered,
and `*` alone is every command.
`unfenced` marks one that no sandbox holds, which a grant for a sandboxed run never covers.
`identity` stands for an MCP server's command or address, since its name may be used again. */
export type Effect = {
  kind: EffectKind;
  target: string;
  command: string;
  unfenced: boolean;
  identity: string;
};

export type EffectKind = "call" | "read" | "inspect" | "run" | "write" | "read_outside" | "git_write" | "registries" | "host" | "read_variable" | "read_secret" | "git_fetch" | "fetch" | "mcp_call" | "external" | "host_port" | "network" | "git_push" | "write_uncaptured" | "write_protected" | "write_runs_later" | "write_home" | "write_outside" | "opaque" | "discard" | "delete" | "force_push";

export type Effort = "low" | "medium" | "high" | "xhigh" | "max";

/** How a detached turn, or a task's run, ended. A task that `completed` is ready for review.

A room that `awaits` the user has a proposal for them, or has paused. */
export type Ending = {
  outcome: Outcome;
  problem: Problem | null;
  refused: RefusedCall[];
  cost: number | null;
  verified: boolean;
  cost_is_partial: boolean;
  awaits: "proposal" | "paused" | null;
};

export type Entry = TurnStarted | UserMessage | Note | AssistantMessage | Approval | ToolResult | HookRun | AgentReport | Plan | Compaction | SetAside | Revert | Rewind | TurnEnded | Resumed | UnknownEntry;

/** Entries in order. A note comes without its text. */
export type EntryPage = {
  entries: Entry[];
  more_before: boolean;
  more_after: boolean;
};

export type ErrorCode = "bad_frame" | "unknown_method" | "bad_params" | "internal" | "too_large" | "disk_full" | "storage_failed" | "database_too_new" | "core_elsewhere" | "core_foreign_user" | "core_unreachable" | "core_restarted" | "core_quit" | "core_too_new" | "core_too_old" | "machine_no_ssh" | "machine_unknown" | "machine_unreachable" | "machine_login_refused" | "machine_key_unknown" | "machine_key_changed" | "machine_no_oarlock" | "machine_silent" | "machine_noisy" | "machine_too_old" | "machine_incompatible" | "machine_other_version" | "machine_core_failed" | "machine_offline" | "machine_reconnecting" | "machine_folder_missing" | "folder_unreadable" | "nothing_to_answer" | "several_questions" | "database_damaged" | "database_restorable" | "nothing_to_restore" | "project_not_moved" | "cap_cost" | "cap_tokens" | "cap_steps" | "cap_minutes" | "cap_day_cost" | "cap_failures" | "cap_needs_price" | "crashed_repeatedly" | "folder_missing" | "session_not_found" | "no_sessions" | "session_busy" | "session_locked" | "entry_not_found" | "replay_unavailable" | "message_empty" | "message_too_long" | "prompt_gone" | "image_unreadable" | "image_missing" | "instructions_invalid" | "skill_not_found" | "skill_invalid" | "context_size_invalid" | "key_missing" | "key_invalid" | "key_rejected" | "url_invalid" | "variable_invalid" | "url_incomplete" | "header_invalid" | "credentials_missing" | "provider_removed" | "provider_failed" | "provider_forbidden" | "provider_out_of_credit" | "provider_not_an_api" | "ollama_window_small" | "provider_unknown" | "provider_unreachable" | "provider_busy" | "provider_rejected" | "model_not_found" | "stream_broken" | "model_refused" | "output_limit" | "context_overflow" | "compaction_failed" | "nothing_to_compact" | "stuck_repeating" | "nothing_to_undo" | "nothing_to_redo" | "not_in_turn" | "turn_not_found" | "undo_conflict" | "undo_failed" | "database_in_use" | "not_rebuildable" | "snapshot_expired" | "rule_invalid" | "rule_host_invalid" | "rule_allows_all" | "host_invalid" | "tool_path_invalid" | "job_not_found" | "port_unavailable" | "session_is_agent" | "run_not_found" | "tool_failed" | "request_not_found" | "payload_expired" | "agent_unknown" | "agent_has_no_model" | "agent_needs_login" | "agent_cannot_plan" | "program_missing" | "editor_program_missing" | "editor_needs_sign_in" | "program_exited" | "program_garbled" | "program_silent" | "program_failed" | "mcp_file_invalid" | "mcp_entry_invalid" | "mcp_name_taken" | "mcp_untrusted" | "mcp_file_changed" | "mcp_file_commented" | "mcp_not_found" | "mcp_needs_sign_in" | "mcp_no_sign_in" | "mcp_sign_in_failed" | "extension_invalid" | "extension_replaced" | "import_failed" | "rules_unreadable" | "command_failed" | "command_mistyped" | "hook_blocked" | "hook_stopped" | "git_missing" | "outside_repository" | "git_in_progress" | "no_base_branch" | "on_base_branch" | "no_remote" | "push_rejected" | "push_failed" | "nothing_to_commit" | "nothing_to_propose" | "commit_message_empty" | "commit_failed" | "unmerged_files" | "branch_name_invalid" | "branch_is_tasks" | "task_has_no_branch" | "draft_needs_model" | "draft_failed" | "forge_failed" | "feedback_gone" | "file_changed" | "file_not_found" | "file_ambiguous" | "file_unreadable" | "cannot_discard" | "discard_conflict" | "terminal_failed" | "terminal_closed" | "too_many_terminals" | "server_unreachable" | "project_not_found" | "project_in_use" | "not_a_repository" | "repository_empty" | "repository_missing" | "repository_differs" | "repository_taken" | "repository_in_use" | "repository_bare" | "head_detached" | "branch_missing" | "branch_switched" | "git_failed" | "git_too_old" | "task_not_found" | "task_busy" | "task_done" | "task_started" | "task_not_started" | "task_changed" | "title_empty" | "text_too_long" | "list_too_long" | "copy_outside" | "too_many_copies" | "too_many_changes" | "worktree_missing" | "worktree_broken" | "worktree_unsaved" | "setup_failed" | "sandbox_needed" | "checks_failed" | "checks_unsettled" | "nothing_to_merge" | "merge_conflict" | "conflict_unclear" | "merge_blocked" | "checkout_mixed" | "nested_repository" | "task_stopped" | "submodule_changed" | "check_program_missing" | "merge_checks_failed" | "git_hook_edited" | "merge_stopped" | "merge_after" | "base_keeps_moving" | "nothing_chosen" | "checkout_merging" | "secret_committed" | "after_cycle" | "after_other_project" | "after_unready" | "after_conflict" | "after_needs_merge" | "after_secret" | "task_awaited" | "schedule_invalid" | "schedule_part_invalid" | "schedule_never" | "room_not_found" | "room_needs_member" | "room_is_main" | "session_is_teammate" | "teammate_unknown" | "teammate_archived" | "teammate_absent" | "teammate_busy" | "teammate_name_taken" | "teammate_name_invalid" | "card_taken" | "goal_not_found" | "goal_settled" | "goal_running" | "goal_empty" | "goal_cap_spent" | "goal_card_unfit" | "goal_card_stopped" | "goal_waits_outside" | "no_goal_to_start" | "no_goal_to_merge";

/** Checks what Oarlock needs of this machine and this project. Contacts nothing. */
export type Examine = {
  project: string;
};

/** Null if the call found the cache, had no call before it, or either request has expired. */
export type ExplainCache = {
  run_id: string;
  span_id: string;
};

export type ExportOtlp = {
  session_id: string;
};

/** The only command that gives out a key. It answers this computer's window alone. */
export type ExportProvider = {
  id: string;
};

export type ExportSession = {
  session_id: string;
  format: "md" | "json";
};

/** A file that was found. Its `requests` wait for trust; all else in it applies at once.

`ignored` names the parts that are not honoured, and `digest` stands for the requests as shown. */
export type ExtensionFile = {
  path: string;
  kind: FileKind;
  scope: Scope;
  requests: Request[];
  digest: string;
  ignored: string[];
  problems: Problem[];
};

/** A program that speaks the Agent Client Protocol. Its model id is `agent/ID`. */
export type ExternalAgent = {
  id: string;
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
};

/** What one call did to one path: the unit of undo. A folder's path ends with a slash.

An `unsure` change may be another session's or the user's. `output` is build output, which git
ignores. A file that went with its content unchanged was `moved_to` another path. */
export type FileChange = {
  id: string;
  path: string;
  before: FileState | null;
  after: FileState | null;
  by_command: boolean;
  at_us: number;
  unsure: boolean;
  output: boolean;
  moved_to: string | null;
};

/** Modes are permission bits, given only when they changed.

`sources` come when one file's diff is asked for, up to 100,000 characters a side. */
export type FileDiff = {
  path: string;
  kind: ChangeKind;
  added: number;
  removed: number;
  hunks: Hunk[];
  binary: boolean;
  truncated: boolean;
  old_mode: number | null;
  new_mode: number | null;
  sources: DiffSources | null;
};

export type FileKind = "instructions" | "skill" | "command" | "profile" | "settings" | "mcp";

/** `path` is relative to the project, or absolute outside it. `content` is a text file's 1,500
lines from `first_line` on, or an image's data URL. */
export type FilePage = {
  path: string;
  full_path: string;
  kind: "text" | "image" | "binary" | "folder";
  size: number;
  content: string;
  first_line: number;
  total_lines: number;
};

/** A file, link or folder at one moment: the hash of its content and its `st_mode`. */
export type FileState = {
  hash: string;
  mode: number;
};

export type FindFiles = {
  project: string;
  query: string;
};

/** The latest that could be started. */
export type FindGoal = {
  room_id: string;
};

/** That of a task's or a room's session, whose own `project` may be a worktree that is gone. */
export type FindRepositoryOfSession = {
  session_id: string;
};

/** The one of that id, or else the latest of `session.nearby`. */
export type FindSession = {
  folder: string;
  session_id?: string | null;
};

export type FindTaskOfSession = {
  session_id: string;
};

/** The ids of the tasks that hold every word of the text, in any order and case. */
export type FindTasks = {
  project_id: string;
  text: string;
};

/** One check of `app.doctor`. A turn cannot run while one has the status `fail`. */
export type Finding = {
  name: string;
  status: "ok" | "warn" | "fail";
  text: string | Problem;
};

export type FolderEntry = {
  name: string;
  is_folder: boolean;
  ignored: boolean;
};

/** Folders first. `omitted` counts the entries past the limit. */
export type FolderListing = {
  entries: FolderEntry[];
  omitted: number;
};

/** Takes it off the list. Its sessions return when it is opened again. */
export type ForgetProject = {
  path: string;
};

/** A new session with the conversation up to just before a user message.

Its title is numbered. It has the source's mode, or the default in place of `unrestricted`. */
export type ForkSession = {
  session_id: string;
  request_id: string;
  entry_id: string;
};

/** The changes merged by path. */
export type GetDiffs = {
  session_id: string;
  change_ids: string[];
};

export type GetDiskUse = Record<string, never>;

/** Up to 1,000 entries next to `position`, which itself is left out. */
export type GetEntries = {
  session_id: string;
  position: number;
  direction?: "before" | "after";
  limit?: number;
};

/** Null outside a repository. */
export type GetGitState = {
  project: string;
};

export type GetGoal = {
  goal_id: string;
};

export type GetImage = {
  hash: string;
};

/** `app.stale` says when it has changed. Of ended work, it holds the latest 500. */
export type GetInbox = Record<string, never>;

export type GetOverview = Record<string, never>;

/** `request` is the body as sent, and `messages` the same for reading.

Unless `whole` is set, it is cut to 65,536 characters and 200 lines. `indented` adds white
space to the body, and changes nothing else. */
export type GetPayload = {
  run_id: string;
  span_id: string;
  part: PayloadPart;
  whole?: boolean;
  indented?: boolean;
};

/** The current branch's. Null without one, or without `gh` or `glab`. */
export type GetPullRequest = {
  project: string;
};

/** As it was sent. Requests count from 1, and null means the last. */
export type GetRequestBody = {
  session_id: string;
  number?: number | null;
};

export type GetRoom = {
  room_id: string;
};

/** `skip` leaves out that many spans from the start, for a client that follows a long run. */
export type GetRun = {
  run_id: string;
  skip?: number;
  limit?: number | null;
};

export type GetSandbox = Record<string, never>;

/** What to do about a sandbox that does not work, or null. */
export type GetSandboxRemedy = Record<string, never>;

export type GetSessionRuns = {
  session_id: string;
};

export type GetSnapshot = {
  session_id: string;
};

export type GetTask = {
  task_id: string;
};

/** One file of a review. */
export type GetTaskDiff = {
  task_id: string;
  base: string;
  tree: string;
  path: string;
};

/** What undoing or redoing a turn would touch, but for `keep`, which may lead from `folder`.

By default, undo takes the latest turn with changes, and redo the one undone last. Only
`with_unsure` has undo take the unsure changes to a file that the agent changed too. */
export type GetTurnChanges = {
  session_id: string;
  direction: "undo" | "redo";
  turn?: number | null;
  folder?: string;
  keep?: string[];
  with_unsure?: boolean;
};

export type GitOperation = "merge" | "rebase" | "cherry-pick" | "revert";

/** `branch` is null on a detached head, and `head` before the first commit. `ahead` and
`behind` count against `upstream`. `base` is the branch that this one would merge into. */
export type GitState = {
  branch: string | null;
  head: string | null;
  upstream: string | null;
  ahead: number;
  behind: number;
  base: string | null;
  is_worktree: boolean;
  operation: GitOperation | null;
};

/** Cards that land on one `branch`, which left the branch `base` at the commit `start`.

`checks` are those of the cards that have landed, and it is `verified` if all passed as the last
one did. `cost` is what is known of it, and `earlier_cost_is_partial` is as of its last
start. `task_id` is the card that merges it. `remarks` are the positions of the messages that
the user wrote while it ran, and that name none of its cards. `first_cap` is the `max_cost`
that it began with. `merged` are the earlier states of its branch that the base has taken. */
export type Goal = {
  id: string;
  room_id: string;
  title: string;
  proposer: string;
  cards: GoalCard[];
  state: GoalState;
  base: string;
  start: string;
  branch: string;
  checks: string[];
  verified: boolean;
  reviewer: string | null;
  model: string;
  mode: Mode;
  max_cost: number;
  first_cap: number;
  cost: number | null;
  cost_is_partial: boolean;
  earlier_cost_is_partial: boolean;
  launch_id: string | null;
  task_id: string | null;
  remarks: number[];
  merged: Inherited[];
};

/** One that `is_new` came with the proposal. It has been at its `step` `since` that time.

`rounds` counts the reviews that sent it back, and `reviews` all that were begun. `returns`
counts the landings that failed while `returned_at` cards had landed. `remarks` are the
positions of the user's messages about it. */
export type GoalCard = {
  task_id: string;
  title: string;
  is_new: boolean;
  step: GoalStep;
  since: number;
  approved: boolean;
  rounds: number;
  reviews: number;
  returns: number;
  returned_at: number;
  problem: Problem | null;
  remarks: number[];
};

/** A card that was deleted has no plan. `usual_cost` is the cap that it would get. */
export type GoalDetail = {
  goal: Goal;
  plans: CardPlan[];
  usual_cost: number;
};

/** How a goal stood when its work ended. The lists hold ids of cards. */
export type GoalReport = {
  state: GoalState;
  branch: string;
  landed: string[];
  left: string[];
  cost: number | null;
  max_cost: number;
  cost_is_partial: boolean;
};

export type GoalState = "proposed" | "running" | "done" | "unfinished" | "capped" | "stopped" | "discarded";

export type GoalStep = "waiting" | "building" | "reviewing" | "landing" | "landed" | "failed";

/** Holds for one session, or for the whole project when `session_id` is null. */
export type Grant = {
  id: number;
  effect: Effect;
  session_id: string | null;
  created_at: number;
};

export type Hello = Record<string, never>;

export type HookEvent = "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "PostToolUseFailure" | "Stop" | "SubagentStop" | "Notification" | "Command";

/** A hook from the file at `path` ran, for the call or the message whose id is `subject`.

`output` is for the user, and `context` for the model. A message that a hook `blocked` is
never sent. */
export type HookRun = {
  kind: "hook";
  event: HookEvent;
  command: string;
  path: string;
  outcome: "ok" | "blocked" | "failed" | "timed_out" | "no_sandbox" | "interrupted";
  subject: string;
  exit_code: number | null;
  output: string;
  context: string;
  duration_ms: number;
  changes: FileChange[];
  uncaptured: Uncaptured[];
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Each line starts with a space, `+` or `-`. Line numbers count from 1. */
export type Hunk = {
  old_start: number;
  new_start: number;
  lines: string[];
};

export type Image = {
  hash: string;
  media_type: string;
  width: number;
  height: number;
};

/** `day_cost` is what is known of today's cost, in US dollars. */
export type Inbox = {
  items: InboxItem[];
  day_cost: number;
  day_cost_is_partial: boolean;
  jobs: InboxJob[];
};

/** A session's turn, a task's run, or a room's news. `at` is when it began, or when it ended.

One that is `asking` has `prompts`, which are answered through `session_id`. One that is
`waiting` has a `wait`, and one that has `ended` an `ending`. `project` is the folder that the
user knows: for a task, its repository's. A task that has ended has its `card` as it is now,
and its ending is `verified` only while that is. */
export type InboxItem = {
  id: string;
  state: InboxState;
  title: string;
  project: string;
  at: number;
  detached: boolean;
  session_id: string | null;
  task_id: string | null;
  prompts: Prompt[];
  wait: Wait | null;
  ending: Ending | null;
  room_id: string | null;
  card: Card | null;
};

/** A background job, which may have outlived its turn. The rest is as in an `InboxItem`. */
export type InboxJob = {
  session_id: string;
  project: string;
  job: Job;
  title: string;
  task_id: string | null;
};

export type InboxState = "queued" | "running" | "waiting" | "asking" | "ended";

/** The result of another task, which this one started from before that was merged. */
export type Inherited = {
  task_id: string;
  commit: string;
  merge_commit: string | null;
};

export type InspectContext = {
  session_id: string;
};

/** Says that this client is on another machine, and which sessions it followed before.

Its work is detached, unless it is a `program`. From now on it has to send something every
few seconds, such as this again: after 30 silent ones `oarlock core` takes it to be gone. */
export type Introduce = {
  kind: ClientKind;
  followed?: string[];
};

export type Introduction = {
  version: string;
  protocol: number;
};

/** A running background command, and the ports that it listens on. */
export type Job = {
  id: string;
  command: string;
  ports: number[];
};

export type Language = "system" | "en-US" | "zh-CN" | "zh-TW";

/** `quote` is the line as it was read, sign first. A removed line has its old number. */
export type LineComment = {
  path: string;
  line: number;
  quote: string;
  text: string;
};

export type LineCount = {
  path: string;
  area: ChangeArea;
  added: number;
  removed: number;
};

/** Local branches, then those that only a remote has; the latest first. */
export type ListBranches = {
  project: string;
};

/** With `per_column`, only that many from the top of each. */
export type ListCards = {
  project_id: string;
  per_column?: number | null;
};

/** `turn` and `session` need a `session_id`, and work without git. */
export type ListChanges = {
  project: string;
  scope?: ChangeScope;
  session_id?: string | null;
};

/** Starts nothing. With no project, the user's own files. */
export type ListExtensions = {
  project: string | null;
};

export type ListExternalAgents = Record<string, never>;

export type ListFolder = {
  project: string;
  path: string;
  session_id?: string | null;
};

export type ListGrants = {
  project: string;
};

/** With `start`, servers that have not run yet start in the background. */
export type ListMcp = {
  project: string | null;
  start?: boolean;
};

/** The folder's own, or else those of the nearest folder above it in its repository. */
export type ListNearbySessions = {
  folder: string;
};

export type ListPresets = Record<string, never>;

/** Why tools that the user may expect in the project are missing. Starts nothing. */
export type ListProjectProblems = {
  project: string;
};

export type ListProjects = Record<string, never>;

export type ListProviders = Record<string, never>;

/** The hosts that "Package registries" stands for, in this client's environment. */
export type ListRegistries = {
  project?: string | null;
};

/** The project's main room is created on first use. */
export type ListRooms = {
  project_id: string;
};

/** Up to 1,000 runs that began before `before`. `app.stale` says when runs have changed. */
export type ListRuns = {
  day_start: number;
  query?: string;
  status?: RunStatus | null;
  before?: number | null;
  limit?: number;
};

/** Latest first. A session is listed from its first message on. */
export type ListSessions = {
  project: string;
};

export type ListSkills = {
  project: string | null;
};

/** Command files, skills, and the prompts of the MCP servers that have started. */
export type ListSlashCommands = {
  project: string | null;
};

/** The latest 50. */
export type ListTeammateRuns = {
  teammate_id: string;
};

export type ListTeammates = Record<string, never>;

/** The folder's, and any whose folder has gone. */
export type ListTerminals = {
  project: string;
};

/** One file in one area. A `recorded` one is from a session's journal, and has `change_ids`.

An untracked file that looks like a `secret` is staged only when it is named. */
export type ListedChange = {
  path: string;
  kind: ChangeKind;
  area: ChangeArea;
  change_ids: string[];
  secret: boolean;
};

/** A running call, with the tail of its output. */
export type LiveTool = {
  call_id: string;
  started_at: number;
  output: string;
};

export type LocateRepository = {
  folder: string;
};

/** From `oarlock --host DESTINATION core`: the link works, but something should be put right. */
export type MachineNotice = {
  problem: Problem;
};

export type MarkRead = {
  room_id: string;
  position: number;
};

/** A server as `mcpServers` has it: a `command` to start, or a `url` to reach. */
export type McpEntry = {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  url: string;
  headers: Record<string, string>;
  disabled: boolean;
};

/** `path` is the user's `mcp.json`; `problems` are those of whole files. */
export type McpOverview = {
  path: string;
  servers: McpServer[];
  project_file: ProjectMcp | null;
  problems: Problem[];
};

/** `entry` is null when it could not be read. An `idle` server starts when it is needed. */
export type McpServer = {
  name: string;
  scope: Scope;
  entry: McpEntry | null;
  state: "off" | "idle" | "starting" | "ready" | "failed";
  tools: McpTool[];
  problem: Problem | null;
  path: string;
  signed_in: boolean;
};

export type McpTool = {
  name: string;
  description: string;
};

/** `unsure` are the files in the checkout that the user may have saved, and not the task. */
export type MergeDraft = {
  changes: TaskChanges;
  message: string;
  unsure: string[];
};

/** The checks' results on the task's `tree` once that was merged with its base. */
export type MergeFailure = {
  tree: string;
  results: CheckResult[];
};

/** A merge that was asked for, as in `task.merge`. One that nobody watches runs no `hooks`. */
export type MergeOrder = {
  squash: boolean;
  message: string;
  tree: string | null;
  force: boolean;
  include: string[];
  unsandboxed: boolean;
  hooks: boolean;
};

/** Returns the commit. With a `tree`, it merges only if the work is still exactly that.

What would land has to pass the task's checks first, unless `force` is given. Of the unsure
files, it commits only those in `include`. */
export type MergeTask = {
  task_id: string;
  squash?: boolean;
  message?: string;
  tree?: string | null;
  force?: boolean;
  include?: string[];
  unsandboxed?: boolean;
  detached?: boolean;
};

/** What the user sends. During a turn it steers the next step, or queues for after it.

`skills` are names and `files` project-relative paths; the model reads both first. Those
that the text names as `$skill` or `@path` are added, except the `unattached` mentions.
`origin` is as in `UserMessage`. */
export type Message = {
  request_id: string;
  text: string;
  images: Image[];
  skills: string[];
  files: string[];
  when_busy: "steer" | "queue";
  unattached: string[];
  origin: Origin | null;
};

export type Mode = "plan" | "ask" | "auto" | "unrestricted";

/** `id` is what a session names: bare for Anthropic, else `provider/name`. Null is unknown. */
export type Model = {
  id: string;
  name: string;
  context_window: number | null;
  max_output: number | null;
  thinking: boolean;
  efforts: Effort[];
  images: boolean | null;
};

/** It holds no key. `quirks` names how requests were adapted. `cost` is in US dollars. */
export type ModelDiagnosis = {
  model: string;
  provider: string;
  address: string;
  wire: Wire;
  quirks: string[];
  results: DiagnosisResult[];
  tokens: number;
  cost: number | null;
};

/** Puts the card above the card `before`, or else at the column's end. */
export type MoveTask = {
  task_id: string;
  column: Column;
  before?: string | null;
};

/** A message to the model that the transcript hides. `tools` holds MCP tools' definitions. */
export type Note = {
  kind: "note";
  topic: "environment" | "project" | "instructions" | "local instructions" | "mode" | "skills" | "roles" | "tools" | "servers" | "skill" | "command" | "file" | "event" | "undo" | "teammate";
  text: string;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Returns a card that holds the goal's branch and all its checks, to review and merge. */
export type OfferGoal = {
  goal_id: string;
};

/** The project of the repository that holds `path`, which is created on first use. */
export type OpenBoardProject = {
  path: string;
};

export type OpenProject = {
  path: string;
};

/** Starts the user's shell, with no sandbox. It runs until it exits or is closed. */
export type OpenTerminal = {
  project: string;
  columns?: number;
  rows?: number;
};

/** Connects to a job of the session that listens on the port, or else, unless `job_only`, to
the machine's loopback. The client chooses the id. */
export type OpenTunnel = {
  tunnel_id: string;
  port: number;
  session_id?: string | null;
  job_only?: boolean;
};

/** What a queued task is to do. `recheck` takes up checks that a restart cut short, and
`feedback` sends the `text`. */
export type Order = {
  request_id: string;
  kind: "work" | "comments" | "resolve" | "check" | "recheck" | "scheduled" | "feedback";
  model: string;
  effort: Effort | null;
  mode: Mode;
  text: string;
};

export type Origin = "checks_failed" | "merge_conflict" | "continue" | "room" | "review_request" | "review";

export type Outcome = "completed" | "failed" | "cancelled" | "interrupted";

/** `limit` is how many tasks run at once, over all projects. */
export type Overview = {
  projects: BoardProject[];
  limit: number;
};

/** What makes a session a sub-agent of the session `lead_id`. `role` names its profile. */
export type Parentage = {
  lead_id: string;
  task_name: string;
  role: string;
};

/** `size` counts the characters of the whole. With `absent`, the span has no such part. */
export type Payload = {
  state: "present" | "expired" | "absent";
  sections: Section[];
  size: number;
  truncated: boolean;
};

export type PayloadPart = "messages" | "request" | "system" | "tools" | "response";

export type Permission = "allowed" | "approved" | "denied" | "refused";

/** A rule that the user wrote, such as `Bash(npm test:*)`. With no `project`, it is for all. */
export type PermissionRule = {
  decision: RuleDecision;
  text: string;
  project: string | null;
};

export type Phase = "model" | "tools" | "compacting" | "agents";

/** The whole plan, never empty. Its card stands at `anchor`, the call that began it. */
export type Plan = {
  kind: "plan";
  steps: PlanStep[];
  anchor: string;
  updates: number;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

export type PlanStep = {
  step: string;
  status: "pending" | "in_progress" | "completed";
};

/** A message in a room. Positions count from 1, without gaps.

`author` is `user`, a teammate's id, or empty for Oarlock's own events, whose `text` is in
English and whose `subject` is a teammate's id. `session_id` and `entry_position` lead to the
work behind it. */
export type Post = {
  kind: PostKind;
  author: string;
  text: string;
  position: number;
  at: number;
  quote: Quote | null;
  subject: string | null;
  session_id: string | null;
  entry_position: number | null;
  goal_id: string | null;
  task_id: string | null;
  problem: Problem | null;
  report: GoalReport | null;
};

export type PostKind = "text" | "proposal" | "approved" | "changes" | "joined" | "left" | "paused" | "failed" | "unreachable" | "goal_started" | "card_landed" | "card_returned" | "card_failed" | "goal_ended";

export type PostPage = {
  posts: Post[];
  head: number;
};

/** A starting point for adding a provider. */
export type Preset = {
  id: string;
  name: string;
  wire: Wire;
  base_url: string;
  cloud: Cloud | null;
};

export type PreviewReversal = {
  session_id: string;
  entry_id: string;
};

/** The files that a rewind to this entry would take back. */
export type PreviewRewind = {
  session_id: string;
  entry_id: string;
};

export type Priority = "urgent" | "high" | "medium" | "low";

/** A `cause` among the `params` is another code, which is worded first. */
export type Problem = {
  code: ErrorCode;
  params: Record<string, string | number>;
};

export type Project = {
  path: string;
  name: string;
  exists: boolean;
};

/** A project's `.mcp.json`. An answer holds for the content with this `digest` only. */
export type ProjectMcp = {
  path: string;
  text: string;
  digest: string;
  trust: Trust;
};

export type Prompt = ApprovalPrompt | QuestionPrompt | CapPrompt;

/** `anthropic` is always listed. `ready` says that it has all it needs for a turn.

Unless `wire_chosen`, the address decides between OpenAI's two APIs. The values of its extra
headers are kept as its key is, and never shown. */
export type Provider = {
  id: string;
  name: string;
  wire: Wire;
  base_url: string;
  key_source: "none" | "environment" | "keyring" | "file";
  ready: boolean;
  models: Model[];
  wire_chosen: boolean;
  cloud: Cloud | null;
  header_names: string[];
};

/** What `provider.save` needs on another machine. Only a preset has its `id`. */
export type ProviderCopy = {
  id: string;
  name: string;
  wire: Wire | null;
  base_url: string;
  key: string;
  headers: Record<string, string>;
  cloud: Cloud | null;
};

/** Makes a job's server reachable from this computer's browser, and returns its URL. */
export type PublishPort = {
  session_id: string;
  job_id: string;
  port: number;
};

export type PullRequest = {
  number: number;
  title: string;
  url: string;
  state: PullRequestState;
  checks: PullRequestCheck[];
  comments: PullRequestComment[];
};

export type PullRequestCheck = {
  id: string;
  name: string;
  outcome: CheckOutcome;
  url: string | null;
};

export type PullRequestComment = {
  id: string;
  author: string;
  text: string;
  path: string | null;
  line: number | null;
};

export type PullRequestState = "open" | "draft" | "merged" | "closed";

/** Never forces. With `pull_request` it also opens one, unless the branch has one. */
export type PushBranch = {
  project: string;
  pull_request?: boolean;
  title?: string;
  body?: string;
};

/** Commits a task's work on its branch, and pushes that. The task stays as it is. */
export type PushTask = {
  task_id: string;
  pull_request?: boolean;
  message?: string;
};

/** `url` is the pull request's if `opened`, or else the page on which one can be made. */
export type Pushed = {
  remote: string;
  branch: string;
  url: string | null;
  opened: boolean;
};

export type Question = {
  question: string;
  options: string[];
};

export type QuestionPrompt = {
  kind: "question";
  id: string;
  call_id: string;
  questions: Question[];
};

/** Ends the core. Attached work stops, and detached work goes on when a core next starts. */
export type Quit = Record<string, never>;

/** The core was told to quit, and is not to be started again by its clients. */
export type Quitting = Record<string, never>;

export type Quote = {
  position: number;
  author: string;
  excerpt: string;
};

/** The page that holds `line`. A path that is not there is taken as the end of one that is. */
export type ReadFilePage = {
  project: string;
  path: string;
  session_id?: string | null;
  line?: number;
};

/** A data URL. Null unless the path leads to an image in the project or the temp folder. */
export type ReadNamedImage = {
  project: string;
  path: string;
  session_id?: string | null;
};

/** Up to `limit`, at most 1,000, that follow the position `after`; without it, the latest. */
export type ReadPosts = {
  room_id: string;
  after?: number | null;
  limit?: number;
};

export type ReadSkill = {
  project: string | null;
  name: string;
};

export type RedactedThinking = {
  type: "redacted_thinking";
  data: string;
};

/** A call that needed an answer when nobody was there to give one. */
export type RefusedCall = {
  tool: string;
  subject: string;
};

export type Region = "system" | "tools" | "instructions" | "skills" | "summary" | "user" | "assistant" | "tool_results";

/** The first update of a new epoch, as after a rewind: take a snapshot. */
export type Reloaded = {
  type: "reloaded";
};

/** Says that a folder which is gone now lies at `to`. Its sessions, undo and grants follow. */
export type RelocateProject = {
  path: string;
  to: string;
};

/** Says where a repository was moved to, and reconnects its worktrees. */
export type RelocateRepository = {
  project_id: string;
  repository_id: string;
  path: string;
};

export type RemoveExternalAgent = {
  id: string;
};

export type RemoveMcpServer = {
  name: string;
};

/** Forgets its key too. A preset goes back to its defaults; any other id is never reused. */
export type RemoveProvider = {
  id: string;
};

/** Refused while it has tasks, or is the project's only one. */
export type RemoveRepository = {
  project_id: string;
  repository_id: string;
};

/** Unsaved work is the error `worktree_unsaved`, unless it is to be discarded.

A branch with commits of its own always stays. */
export type RemoveWorktree = {
  task_id: string;
  discard?: boolean;
};

/** The updates after `sequence`, or the error `replay_unavailable`. */
export type Replay = {
  session_id: string;
  epoch: string;
  sequence: number;
};

/** A bare repository has no `checkout`. One that was moved or deleted no longer `exists`. */
export type Repository = {
  id: string;
  name: string;
  common_dir: string;
  checkout: string | null;
  exists: boolean;
};

/** `subfolder` leads from the root to the folder. `side_branch` is a linked worktree's. */
export type RepositoryPlace = {
  common_dir: string;
  subfolder: string;
  side_branch: string | null;
};

/** One thing that a file would run or allow. `label` is a hook's event or a server's name. */
export type Request = {
  kind: "hook" | "allow" | "command" | "server";
  label: string;
  text: string;
  trust: Trust;
};

export type ResizeTerminal = {
  terminal_id: string;
  columns: number;
  rows: number;
};

/** Merges the base branch into the worktree, and has the agent settle the conflicts, or
mend the checks that fail on the result.
What is left out comes from the task's latest session. */
export type ResolveConflict = {
  task_id: string;
  model?: string;
  mode?: Mode;
  detached?: boolean;
  unattended?: boolean;
  caps?: Caps;
  allow?: string[];
};

export type RestartMcpServer = {
  project: string | null;
  name: string;
};

/** After `database_restorable`: sets the database aside, and restarts on its backup. */
export type RestoreBackup = Record<string, never>;

/** Starts a turn with no new message, to go on after a failure or an interruption. */
export type ResumeTurn = {
  session_id: string;
  request_id: string;
  detached?: boolean;
  unattended?: boolean;
  caps?: Caps;
  allow?: string[];
};

/** The turn went on in a new core, or after a `full_disk`. `crashed` says that it was at work
when the last core died. */
export type Resumed = {
  kind: "resumed";
  crashed: boolean;
  full_disk: boolean;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

export type Retry = {
  attempt: number;
  max_attempts: number;
  resume_at: number;
  problem: Problem;
};

/** What reversing a rewind would do to `files`, and how many later `messages` it would hide. */
export type Reversal = {
  files: ChangedFile[];
  messages: number;
};

/** Takes back a rewind, or a reversal, leaving the paths in `keep`.

With `files` null, they follow if they followed that rewind. */
export type ReverseRewind = {
  session_id: string;
  entry_id: string;
  files?: boolean | null;
  keep?: string[];
};

/** Changes, by id, that were undone or redone. The databases `in_use` were left as they are. */
export type Revert = {
  kind: "revert";
  undone: string[];
  redone: string[];
  paths: string[];
  in_use: string[];
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** All or nothing. Changes that are already in that state are passed over. */
export type RevertChanges = {
  session_id: string;
  change_ids: string[];
  direction: "undo" | "redo";
};

export type ReviewTask = {
  task_id: string;
};

export type RevokeGrant = {
  id: number;
};

/** The conversation goes on from position `resume_from`; null when only files went back.

`reverses` is the id of the rewind that this one takes back. */
export type Rewind = {
  kind: "rewind";
  resume_from: number | null;
  undone: string[];
  redone: string[];
  paths: string[];
  reverses: string | null;
  in_use: string[];
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Goes back to just before a user message or a compaction, leaving the paths in `keep`. */
export type RewindSession = {
  session_id: string;
  entry_id: string;
  conversation: boolean;
  files: boolean;
  keep?: string[];
};

/** `head` is the position of its last message, and `read` of the last that the user saw.

`streak` counts the teammates' messages since the user's last. `model` is that message's choice. */
export type Room = {
  id: string;
  project_id: string;
  name: string;
  kind: "main" | "group" | "direct";
  lead: string;
  members: string[];
  pinned: boolean;
  paused: boolean;
  head: number;
  read: number;
  streak: number;
  model: string;
};

/** Pinned rooms come first, and then the latest. */
export type RoomList = {
  rooms: RoomStatus[];
  demo_prompt: string | null;
};

/** `last` has only the start of its text. It is `busy` while an answer or a goal is due. */
export type RoomStatus = {
  room: Room;
  last: Post | null;
  duties: Duty[];
  busy: boolean;
};

export type RuleCause = "hook" | "hook_failed" | "rules_unreadable";

export type RuleDecision = "allow" | "ask" | "deny";

/** The decision on one effect. `label` is its target, project-relative where it can be.

`rule` is the text of the rule that decided it, if one did. With a `cause` it names the file
instead, and then any reason that a hook gave. */
export type Ruling = {
  effect: Effect;
  label: string;
  decision: RuleDecision;
  reason: "mode" | "granted" | "sandboxed" | "no_sandbox" | "always_asks" | "dangerous" | "rule";
  rule: string | null;
  cause: RuleCause | null;
};

/** A turn, or a compaction or rewind outside any. `turn_id` is its first entry's.

`title` is the session's and `prompt` the start of the turn's message, whose `origin` is as
in `UserMessage`. A sub-agent's run has a `lead_id`. Unknown figures are null. */
export type Run = {
  id: string;
  kind: RunKind;
  session_id: string;
  project: string;
  title: string;
  model: string;
  started_at: number;
  ended_at: number | null;
  status: RunStatus;
  lead_id: string | null;
  turn: number | null;
  turn_id: string | null;
  position: number;
  prompt: string;
  model_calls: number;
  tool_calls: number;
  tokens: number;
  cost: number | null;
  problem: Problem | null;
  cost_is_partial: boolean;
  origin: Origin | null;
};

/** Spans come in the order in which they were recorded. `more` says that a limit left some out.

Only a turn has `completeness`, which comes with its last spans. */
export type RunDetail = {
  run: Run;
  spans: Span[];
  completeness: Completeness | null;
  more: boolean;
};

export type RunKind = "turn" | "compaction" | "rewind" | "commit_message";

/** Latest first. `today` covers all runs since `day_start`, whatever the filter. */
export type RunPage = {
  runs: Run[];
  more: boolean;
  today: RunStats;
};

/** The rate and the median are over ended runs. `unpriced` runs cost more than is known. */
export type RunStats = {
  runs: number;
  success_rate: number | null;
  median_ms: number | null;
  tokens: number;
  cost: number | null;
  unpriced: number;
};

export type RunStatus = "running" | "completed" | "failed" | "cancelled" | "interrupted";

/** Runs the message's text as a job with no sandbox. Unless it is stopped, the command and its
output are then sent as the message. Idempotent by the message's `request_id`. */
export type RunUserCommand = {
  session_id: string;
  message: Message;
};

/** `detail` is the probe's own output. `apparmor` says that it restricts user namespaces. */
export type SandboxStatus = {
  state: "working" | "not_installed" | "blocked" | "unsupported";
  detail: string;
  apparmor: boolean;
};

/** Starts nothing. */
export type SaveExternalAgent = {
  agent: ExternalAgent;
};

/** Writes it to the user's `mcp.json`, in place of the server named `replaces`. */
export type SaveMcpServer = {
  name: string;
  entry: McpEntry;
  replaces?: string | null;
};

/** Contacts nothing, unless `check`: then it does `provider.check` first, and a failure saves
nothing.

An empty id adds a provider under a new one. A null wire is the one of OpenAI's APIs that suits
the address. A null key keeps the stored one, and an empty key removes it. Null headers keep
the stored ones, and a null value keeps that header's. */
export type SaveProvider = {
  id: string;
  name: string;
  wire: Wire | null;
  base_url: string;
  key?: string | null;
  headers?: Record<string, string | null> | null;
  cloud?: Cloud | null;
  check?: boolean;
};

/** Changes only what is given. With no `teammate_id`, it adds one.

`notes_before` is the text that `notes` was made from. Lines added since then are kept. */
export type SaveTeammate = {
  teammate_id?: string | null;
  name?: string;
  role?: string;
  instructions?: string;
  model?: string;
  colour?: Colour;
  notes?: string;
  archived?: boolean;
  notes_before?: string | null;
};

export type Scope = "user" | "project";

export type Search = {
  query: string;
};

/** The excerpt is `before + match + after`. */
export type SearchHit = {
  session_id: string;
  project: string;
  title: string;
  entry_id: string;
  position: number;
  at: number;
  before: string;
  match: string;
  after: string;
};

/** The latest 50 that hold every word, each cut to an excerpt. */
export type SearchPosts = {
  room_id: string;
  query: string;
};

/** The latest sessions, of any project, whose titles hold every word. */
export type SearchTitles = {
  query: string;
};

/** `label` is a message's role or a tool's name, or empty. */
export type Section = {
  label: string;
  text: string;
};

/** Hands the task's comments to its agent as one message. */
export type SendComments = {
  task_id: string;
  detached?: boolean;
};

/** Safe to repeat. The work that it starts is detached.

`quote` is a position. `model` is for the teammates that have none of their own. */
export type SendPost = {
  room_id: string;
  request_id: string;
  text: string;
  quote?: number | null;
  model?: string;
};

/** Answers once the server has taken the data. */
export type SendThroughTunnel = {
  tunnel_id: string;
  data: string;
};

export type SessionDeleted = {
  session_id: string;
};

/** `state` is `waiting` while it needs an answer; `outcome` is its last turn's.

One with a `room_id` is a teammate's in that room, and takes its messages only from there. */
export type SessionInfo = {
  id: string;
  project: string;
  title: string;
  created_at: number;
  updated_at: number;
  model: string;
  effort: Effort | null;
  mode: Mode;
  state: SessionPhase;
  outcome: Outcome | null;
  parent: Parentage | null;
  room_id: string | null;
};

export type SessionPhase = "idle" | "running" | "waiting";

/** Its sub-agents' runs too. `requests` holds the span id of each of its own, in order. */
export type SessionRuns = {
  runs: RunDetail[];
  requests: string[];
};

/** The session as of `sequence`, with its latest page of entries. */
export type SessionSnapshot = {
  version: number;
  epoch: string;
  sequence: number;
  session: SessionInfo;
  page: EntryPage;
  draft: Draft | null;
  tools: LiveTool[];
  status: Status;
  plan: Plan | null;
  undone: string[];
};

/** The provider rejected earlier thinking or images, so they are no longer sent.

Or it rejected these `tools`, which stay aside until the model or the tools change. */
export type SetAside = {
  kind: "set_aside";
  what: "thinking" | "images" | "tools";
  detail: string;
  tools?: string[];
  model?: string;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

export type SetLimit = {
  limit: number;
};

/** Model, effort and mode are what a new session starts with. Null means the default.

`max_agents` of a session's sub-agents run at once. Traced requests are kept `payload_days`.
A turn or a task pauses to ask at a `max_` cap, which null turns off; `max_tokens` counts those
of unknown price. With `refuse_when_away`, detached work refuses what needs an answer: at once
with no window open, and otherwise after five minutes. With no window open, a question or an
ending runs `notify_command`, with the text in $OARLOCK_TITLE and $OARLOCK_BODY.
Undo copies up to `undo_budget_mb` of each project's ignored and large files, and nothing in the
`rebuildable` folders, which are absolute paths.
`registry_hosts` count as package registries in every project. Commands can read `tool_paths`,
and have `cache_paths` copy-on-write. A command is stopped at a `command_` limit; for memory,
null is three quarters of the machine's. */
export type Settings = {
  theme: Theme;
  language: Language;
  time_zone: string | null;
  context_window: number | null;
  model: string;
  effort: Effort | null;
  mode: Mode;
  disabled_skills: string[];
  max_agents: number;
  payload_days: number;
  max_cost: number | null;
  max_tokens: number | null;
  max_steps: number | null;
  max_minutes: number | null;
  max_day_cost: number | null;
  refuse_when_away: boolean;
  notify_command: string;
  start_at_login: boolean;
  undo_budget_mb: number;
  rebuildable: string[];
  rules: PermissionRule[];
  registry_hosts: string[];
  tool_paths: string[];
  cache_paths: string[];
  command_memory_mb: number | null;
  command_disk_mb: number;
  command_processes: number;
};

export type ShowDiff = {
  project: string;
  file: ListedChange;
  session_id?: string | null;
};

/** `version` names exactly what was shown. `text` is the whole new side, up to 1 MB. */
export type ShownDiff = {
  diff: FileDiff;
  version: string;
  text: string | null;
};

/** The result is an address to open in a browser on the core's machine, within ten minutes. */
export type SignInToMcpServer = {
  project: string | null;
  name: string;
};

export type SignOutOfMcpServer = {
  project: string | null;
  name: string;
};

/** A skill with a `problem` did not load. A `manual` one is used only when the user names it.

`ignored` are the fields of its front matter that are not honoured. */
export type Skill = {
  name: string;
  description: string;
  path: string;
  scope: Scope;
  enabled: boolean;
  problem: Problem | null;
  manual: boolean;
  ignored: string[];
};

/** What a message can begin with, after a slash. `hint` describes its arguments. */
export type SlashCommand = {
  name: string;
  description: string;
  hint: string;
};

/** A tool's parent is the model call that asked for it; a summary's is its compaction.

`number` counts the run's model calls from 1. `target_id` is the message, call or entry in
the conversation, near `position`. `permission` is `allowed` without a question, `approved`
or `denied` by the user, or `refused` by the mode or for want of anybody to ask. */
export type Span = {
  id: string;
  kind: SpanKind;
  name: string;
  started_at: number;
  parent_id: string | null;
  ended_at: number | null;
  status: RunStatus;
  number: number | null;
  first_token_ms: number | null;
  usage: Usage | null;
  cost: number | null;
  cost_is_partial: boolean;
  permission: Permission | null;
  attributes: Partial<Record<AttributeKey, string | number | boolean>>;
  problem: Problem | null;
  target_id: string | null;
  position: number | null;
  child_run_id: string | null;
  missed_cache: boolean;
};

export type SpanKind = "model" | "tool" | "hook" | "compaction" | "rewind";

export type StageAll = {
  project: string;
  staged?: boolean;
};

/** Lists that changed as a whole, or whose changes the client missed: fetch them again. */
export type Stale = {
  topics: StaleTopic[];
};

export type StaleTopic = "sessions" | "projects" | "providers" | "runs" | "integrations" | "board" | "inbox" | "settings" | "rooms" | "files" | "terminals";

/** Accepts a proposal, or goes on with a goal that ended early. `max_cost` is for all of it.

`plans` are the cards as the user saw or edited them. A card that they leave out is dropped. */
export type StartGoal = {
  goal_id: string;
  max_cost?: number | null;
  plans?: CardPlan[] | null;
  mode?: Mode;
};

/** Queues all of them or none. What is left out comes from the settings.

`detached`, `unattended`, `caps` and `allow` are as in `turn.start`, and hold for each task. */
export type StartTasks = {
  task_ids: string[];
  model?: string;
  effort?: Effort | null;
  mode?: Mode;
  detached?: boolean;
  unattended?: boolean;
  caps?: Caps;
  allow?: string[];
};

/** Returns once the message is stored. Idempotent by its `request_id`.

`detached` work belongs to the core, and goes on when this client has gone; a window's always
is. `unattended` work refuses whatever needs an answer. `allow` has allow rules for this turn. */
export type StartTurn = {
  session_id: string;
  message: Message;
  detached?: boolean;
  unattended?: boolean;
  caps?: Caps;
  allow?: string[];
};

/** `unsaved` is why the last turn stopped, when not even that could be journalled.

`prompts` include those of its `agents`, and are answered through this session.
`capture` is set while a command waits for the project to be copied. */
export type Status = {
  activity: Activity | null;
  prompts: Prompt[];
  queue: Message[];
  jobs: Job[];
  totals: Totals;
  unsaved: Problem | null;
  agents: Agent[];
  capture: CaptureProgress | null;
};

export type StatusChanged = {
  type: "status";
  status: Status;
};

/** Stops every turn, task and background job, queued ones too, and returns how many. */
export type StopAll = Record<string, never>;

export type StopGoal = {
  goal_id: string;
};

export type StopJob = {
  session_id: string;
  job_id: string;
};

/** Stops its answers, and with `goals` those too. */
export type StopRoom = {
  room_id: string;
  goals?: boolean;
};

export type StopTask = {
  task_id: string;
};

/** Returns the queued messages, which will not be sent. */
export type StopTurn = {
  session_id: string;
};

/** `folders` are the paths of the first 2,000 by name. The root has no `parent`. */
export type Subfolders = {
  path: string;
  parent: string | null;
  folders: string[];
};

/** With no `repository_id`, for the project's first repository. */
export type SuggestCommands = {
  project_id: string;
  repository_id?: string | null;
};

/** Commands that suit a repository. Each is empty where its files make none plain. */
export type Suggestions = {
  setup: string;
  check: string;
};

/** A server that a client brings. `transport` is `http`, `sse`, or empty to find out. */
export type SuppliedServer = {
  name: string;
  entry: McpEntry;
  transport: string;
};

/** Gives the session these servers, in place of this client's last, while it is connected.

They start at once, and hide those of the same name in files. The result says why any of them
is invalid or has failed. */
export type SupplyMcpServers = {
  session_id: string;
  servers: SuppliedServer[];
};

/** Looks at the tasks' folders, which the user may have edited, and updates the cards. */
export type SurveyBoard = {
  project_id: string;
};

export type SwitchBranch = {
  project: string;
  branch: string;
  create?: boolean;
};

/** `tree` is git's hash of its files at the last look, and `passed` of those that passed.

An empty `base` means the branch that the repository is on when the task starts.
With `registries`, its agent reaches the package registries without asking.
`allow` has the rules that its work was given since it was last started, for all its checks.
`refused` is what its last run went without, and `launch_id` names that run's launch.
`conflicts` are the first paths that keep it from merging, and `resolving` says that they are
those of a merge that is open in its worktree. `landing` is the commit that its base was last
about to move to. `committed_changes` is its work, if someone else had committed that.
`vetted` is what its place is to have. `given_caps` are those of the last command that ran it. */
export type Task = {
  card: Card;
  repository_id: string;
  description: string;
  checks: string[];
  in_checkout: boolean;
  base: string;
  created_at: number;
  place: TaskFolder | null;
  order: Order | null;
  problem: Problem | null;
  tree: string | null;
  passed: string | null;
  results: CheckResult[];
  comments: LineComment[];
  merge_commit: string | null;
  caps: Caps;
  refuse_when_away: boolean;
  registries: boolean;
  allow: string[];
  refused: RefusedCall[];
  launch_id: string | null;
  agent: AgentEnding | null;
  conflicts: string[];
  resolving: boolean;
  merge_order: MergeOrder | null;
  merge_failure: MergeFailure | null;
  landing: string | null;
  committed_changes: TaskChanges | null;
  vetted: string;
  given_caps: Caps;
};

/** The whole difference from `base` to `tree`, both hashes of git's.

`secrets` are files that the tree leaves out, so that no commit has them. */
export type TaskChanges = {
  base: string;
  tree: string;
  files: TaskFile[];
  secrets: string[];
};

/** Sessions come latest first. */
export type TaskDetail = {
  task: Task;
  folder_exists: boolean;
  sessions: SessionInfo[];
  collisions: Collision[];
};

export type TaskFile = {
  path: string;
  kind: ChangeKind;
  added: number;
  removed: number;
};

/** Where a task works. In the checkout it has no `branch` of its own.

`start` is the commit that it began from. `foreign` are paths that are not its work: the
files copied into a worktree, or those that were already changed in the checkout.
`setup` stands for the set-up command and the lock files, as they were when it last ran.
On a goal's branch, all that follows the commit `vetted` is agents' work. */
export type TaskFolder = {
  folder: string;
  base: string;
  branch: string | null;
  start: string;
  stage: "planned" | "created" | "ready";
  foreign: string[];
  inherited: Inherited[];
  setup: string;
  vetted: string;
};

export type TaskState = "queued" | "preparing" | "running" | "waiting" | "checking" | "merging" | "planned" | "stopped" | "interrupted" | "failed" | "ready" | "merged";

/** With no `model` it has the user's. The first three have their first names as ids, and with
no `role` their usual one. */
export type Teammate = {
  id: string;
  name: string;
  role: string;
  instructions: string;
  model: string;
  colour: Colour;
  notes: string;
  archived: boolean;
};

/** One of a teammate's sessions. */
export type TeammateRun = {
  session_id: string;
  title: string;
  at: number;
  cost: number | null;
  cost_is_partial: boolean;
};

/** `cost` is what is known of it. `problem` is why its last answer failed. */
export type TeammateStatus = {
  teammate: Teammate;
  duties: Duty[];
  cost: number | null;
  cost_is_partial: boolean;
  problem: Problem | null;
};

/** Output that a client has been sent before, whose questions to the terminal must not be
answered again. It lies from `start` to `end` in the stream. */
export type TerminalBacklog = {
  data: string;
  start: number;
  end: number;
};

export type TerminalInfo = {
  id: string;
  project: string;
  shell: string;
};

/** `end` counts the stream's bytes so far. At most 32 KB are sent past the last `ack`. */
export type TerminalOutput = {
  terminal_id: string;
  data: string;
  end: number;
};

export type Text = {
  type: "text";
  text: string;
  provider_data?: Record<string, unknown>;
};

export type Theme = "system" | "light" | "dark";

export type Thinking = {
  type: "thinking";
  text: string;
  signature: string;
  provider_data?: Record<string, unknown>;
};

/** A call with a `defect` did not arrive whole, and never runs. */
export type ToolCall = {
  type: "tool_call";
  id: string;
  name: string;
  input: Record<string, unknown>;
  defect: string | null;
  provider_data?: Record<string, unknown>;
};

/** Adds or replaces the live tool of that call. */
export type ToolProgress = {
  type: "tool_progress";
  tool: LiveTool;
};

/** `text` is what the model reads. `diff` comes with an edit or a write.

`seen` says of each file that the model looked at which content it saw, and how much of it. */
export type ToolResult = {
  kind: "tool_result";
  call_id: string;
  tool: string;
  status: "ok" | "failed" | "denied" | "interrupted";
  text: string;
  images: Image[];
  duration_ms: number | null;
  exit_code: number | null;
  diff: FileDiff | null;
  seen: Record<string, string>;
  changes: FileChange[];
  uncaptured: Uncaptured[];
  refused: RefusedCall[];
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Over the whole session. `work_ms` sums the ended turns. Unknown figures are null.

`cost` is all that is known. It is partial after a request of unknown price, or one cut short. */
export type Totals = {
  steps: number;
  work_ms: number;
  tokens: number;
  cost: number | null;
  context_tokens: number | null;
  context_window: number | null;
  cost_is_partial: boolean;
};

export type Trust = "unasked" | "trusted" | "refused";

/** Answers for all the requests of one file, if its `digest` is still this. */
export type TrustExtension = {
  project: string | null;
  path: string;
  digest: string;
  trusted: boolean;
};

export type TrustProjectMcp = {
  project: string;
  digest: string;
  trusted: boolean;
};

/** Empty `data` ends the tunnel. At most 1 MB is sent past what was acknowledged. */
export type TunnelData = {
  tunnel_id: string;
  data: string;
};

/** `changes` holds the ids of the turn's changes, by path. Databases `in_use` will be left. */
export type TurnChanges = {
  turn: number;
  changes: Record<string, string[]>;
  files: ChangedFile[];
  uncaptured: Uncaptured[];
  in_use: string[];
};

/** A completed turn in `plan` mode is where a client offers to carry the plan out. */
export type TurnEnded = {
  kind: "turn_ended";
  outcome: Outcome;
  mode: Mode;
  problem: Problem | null;
  files: ChangedFile[];
  uncaptured: Uncaptured[];
  refused: RefusedCall[];
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

export type TurnStarted = {
  kind: "turn_started";
  request_id: string;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Something that undo will not bring back. `subject` is a path, a command or a cause.

`large_file` is a file or folder over the storage budget. `last_copy` is a new file that undo
leaves, as it may be all that remains of something that was not captured. It leaves a new
`special_file` too: a pipe or a socket. `ignored_folder` and `background_job` occur
only in turns of the first release. */
export type Uncaptured = {
  reason: "ignored_folder" | "large_file" | "unreadable" | "background_job" | "outside" | "no_snapshot" | "git" | "last_copy" | "special_file";
  subject: string;
};

/** Edits made since are kept. If they conflict, nothing changes. */
export type UndoDiscard = {
  project: string;
  discard_id: string;
};

/** Stands for a stored entry that this version cannot read. */
export type UnknownEntry = {
  kind: "unknown";
  stored_kind: string;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Sequences count from 1 within an epoch, without gaps. */
export type Update = {
  version: number;
  session_id: string;
  epoch: string;
  sequence: number;
  change: Change;
};

/** Changes only the fields that are given. */
export type UpdateSettings = {
  theme?: Theme;
  language?: Language;
  time_zone?: string | null;
  context_window?: number | null;
  model?: string;
  effort?: Effort | null;
  mode?: Mode;
  disabled_skills?: string[];
  max_agents?: number;
  payload_days?: number;
  max_cost?: number | null;
  max_tokens?: number | null;
  max_steps?: number | null;
  max_minutes?: number | null;
  max_day_cost?: number | null;
  refuse_when_away?: boolean;
  notify_command?: string;
  start_at_login?: boolean;
  rules?: PermissionRule[];
  registry_hosts?: string[];
  tool_paths?: string[];
  cache_paths?: string[];
  command_memory_mb?: number | null;
  command_disk_mb?: number;
  command_processes?: number;
  undo_budget_mb?: number;
  rebuildable?: string[];
};

/** Tokens. The first four are disjoint; `reasoning` is a part of `output`. */
export type Usage = {
  input: number;
  cache_read: number;
  cache_write: number;
  output: number;
  reasoning: number;
};

/** `request_id` is that of the `turn.start` that sent it.

With an `origin`, the board wrote it in the user's place, for that reason. */
export type UserMessage = {
  kind: "user";
  request_id: string;
  text: string;
  images: Image[];
  skills: string[];
  files: string[];
  origin: Origin | null;
  id: string;
  position: number;
  at: number;
  turn: number | null;
};

/** Why work stands still, when that is not for an answer.

`provider`: the provider named `subject` is down or limits its rate, and is tried again at
`resume_at`. `key`: its key was in the environment, which the next client is to bring back.
`slot`: other tasks have all the slots. `restart`: the core is restarting, or has just done so.
`disk`: the disk is full. */
export type Wait = {
  reason: "provider" | "key" | "slot" | "restart" | "disk";
  since: number;
  subject: string;
  resume_at: number | null;
  problem: Problem | null;
};

/** Has it try again, after a failure. */
export type WakeTeammate = {
  room_id: string;
  teammate_id: string;
};

export type Wire = "anthropic" | "openai" | "responses" | "acp";

/** Takes a message out of the queue; null if it has been sent already. */
export type WithdrawMessage = {
  session_id: string;
  request_id: string;
};

/** `fixes` counts the failures sent back in this run; `collisions` are ids of other tasks.

`session_id` is the session that worked last, and `files` counts those that are changed.
It is `verified` when the agent has finished, the checks passed on these files, and they merge.
Work that changes no file never is. `folder_missing` is of its worktree, or of its repository.
A queued task `waits_for` those that it comes after. It is `held_by` the ones among or behind
them that will get no further without the user. `cause` is the code of its last problem. */
export type Work = {
  state: TaskState;
  session_id: string | null;
  cost: number | null;
  added: number;
  removed: number;
  fixes: number;
  verified: boolean;
  collisions: string[];
  wait: Wait | null;
  files: number | null;
  conflicted: boolean;
  fails_when_merged: boolean;
  already_committed: boolean;
  waits_for: string[];
  held_by: string[];
  cost_is_partial: boolean;
  folder_missing: boolean;
  cause: string | null;
};

export type WriteToTerminal = {
  terminal_id: string;
  data: string;
};

export type Commands = {
  "app.hello": { params: Hello; result: AppState };
  "app.quit": { params: Quit; result: null };
  "settings.update": { params: UpdateSettings; result: Settings };
  "provider.list": { params: ListProviders; result: Provider[] };
  "provider.presets": { params: ListPresets; result: Preset[] };
  "provider.save": { params: SaveProvider; result: Provider };
  "provider.remove": { params: RemoveProvider; result: null };
  "provider.check": { params: CheckProvider; result: Provider };
  "model.diagnose": { params: DiagnoseModel; result: ModelDiagnosis };
  "project.open": { params: OpenProject; result: Project };
  "project.list": { params: ListProjects; result: Project[] };
  "project.forget": { params: ForgetProject; result: null };
  "project.relocate": { params: RelocateProject; result: Project };
  "project.files": { params: FindFiles; result: string[] };
  "skill.list": { params: ListSkills; result: Skill[] };
  "skill.read": { params: ReadSkill; result: string };
  "image.add": { params: AddImage; result: Image };
  "image.get": { params: GetImage; result: string };
  "sandbox.status": { params: GetSandbox; result: SandboxStatus };
  "sandbox.registries": { params: ListRegistries; result: string[] };
  "grant.list": { params: ListGrants; result: Grant[] };
  "grant.revoke": { params: RevokeGrant; result: null };
  "storage.usage": { params: GetDiskUse; result: DiskUse };
  "storage.clean": { params: CleanStorage; result: DiskUse };
  "storage.restore": { params: RestoreBackup; result: null };
  "session.search": { params: Search; result: SearchHit[] };
  "session.search_titles": { params: SearchTitles; result: SessionInfo[] };
  "session.list": { params: ListSessions; result: SessionInfo[] };
  "session.create": { params: CreateSession; result: SessionInfo };
  "session.configure": { params: ConfigureSession; result: SessionInfo };
  "session.delete": { params: DeleteSession; result: null };
  "session.export": { params: ExportSession; result: string };
  "session.snapshot": { params: GetSnapshot; result: SessionSnapshot };
  "session.replay": { params: Replay; result: Update[] };
  "session.entries": { params: GetEntries; result: EntryPage };
  "session.context": { params: InspectContext; result: ContextReport };
  "session.compact": { params: Compact; result: null };
  "session.preview_rewind": { params: PreviewRewind; result: ChangedFile[] };
  "session.rewind": { params: RewindSession; result: null };
  "session.preview_reversal": { params: PreviewReversal; result: Reversal };
  "session.reverse_rewind": { params: ReverseRewind; result: null };
  "session.fork": { params: ForkSession; result: SessionInfo };
  "turn.start": { params: StartTurn; result: "started" | "queued" };
  "turn.resume": { params: ResumeTurn; result: null };
  "turn.stop": { params: StopTurn; result: Message[] };
  "turn.withdraw": { params: WithdrawMessage; result: Message | null };
  "prompt.approve": { params: Approve; result: null };
  "prompt.answer": { params: Answer; result: null };
  "changes.diff": { params: GetDiffs; result: FileDiff[] };
  "changes.revert": { params: RevertChanges; result: null };
  "job.stop": { params: StopJob; result: null };
  "job.publish": { params: PublishPort; result: string };
  "run.list": { params: ListRuns; result: RunPage };
  "run.get": { params: GetRun; result: RunDetail };
  "run.payload": { params: GetPayload; result: Payload };
  "run.cache_miss": { params: ExplainCache; result: CacheMiss | null };
  "board.overview": { params: GetOverview; result: Overview };
  "board.cards": { params: ListCards; result: Card[] };
  "board.find": { params: FindTasks; result: string[] };
  "board.survey": { params: SurveyBoard; result: null };
  "board.suggest": { params: SuggestCommands; result: Suggestions };
  "board.set_limit": { params: SetLimit; result: null };
  "board.open_project": { params: OpenBoardProject; result: BoardProject };
  "board.configure_project": { params: ConfigureBoardProject; result: null };
  "board.delete_project": { params: DeleteBoardProject; result: null };
  "board.add_repository": { params: AddRepository; result: null };
  "board.remove_repository": { params: RemoveRepository; result: null };
  "board.relocate_repository": { params: RelocateRepository; result: null };
  "task.create": { params: CreateTask; result: Card };
  "task.for_worktree": { params: CreateTaskForWorktree; result: Card };
  "task.start": { params: StartTasks; result: null };
  "task.of_session": { params: FindTaskOfSession; result: Card | null };
  "task.repository_of_session": { params: FindRepositoryOfSession; result: Repository | null };
  "task.get": { params: GetTask; result: TaskDetail };
  "task.edit": { params: EditTask; result: null };
  "task.move": { params: MoveTask; result: null };
  "task.stop": { params: StopTask; result: null };
  "task.check": { params: CheckTask; result: null };
  "task.review": { params: ReviewTask; result: TaskChanges };
  "task.diff": { params: GetTaskDiff; result: FileDiff };
  "task.send_comments": { params: SendComments; result: null };
  "task.resolve": { params: ResolveConflict; result: null };
  "task.choose_side": { params: ChooseSide; result: null };
  "task.draft_merge": { params: DraftMerge; result: MergeDraft };
  "task.merge": { params: MergeTask; result: string };
  "task.remove_worktree": { params: RemoveWorktree; result: null };
  "task.delete": { params: DeleteTask; result: null };
  "mcp.list": { params: ListMcp; result: McpOverview };
  "mcp.save": { params: SaveMcpServer; result: null };
  "mcp.remove": { params: RemoveMcpServer; result: null };
  "mcp.restart": { params: RestartMcpServer; result: null };
  "mcp.sign_in": { params: SignInToMcpServer; result: string };
  "mcp.await_sign_in": { params: AwaitMcpSignIn; result: null };
  "mcp.sign_out": { params: SignOutOfMcpServer; result: null };
  "mcp.trust": { params: TrustProjectMcp; result: null };
  "mcp.supply": { params: SupplyMcpServers; result: Problem[] };
  "external.list": { params: ListExternalAgents; result: AgentListing[] };
  "external.save": { params: SaveExternalAgent; result: null };
  "external.remove": { params: RemoveExternalAgent; result: null };
  "external.check": { params: CheckExternalAgent; result: string };
  "extension.list": { params: ListExtensions; result: ExtensionFile[] };
  "extension.trust": { params: TrustExtension; result: null };
  "command.list": { params: ListSlashCommands; result: SlashCommand[] };
  "inbox.list": { params: GetInbox; result: Inbox };
  "inbox.dismiss": { params: DismissEndings; result: null };
  "inbox.stop_all": { params: StopAll; result: number };
  "session.nearby": { params: ListNearbySessions; result: SessionInfo[] };
  "session.find": { params: FindSession; result: SessionInfo };
  "changes.of_turn": { params: GetTurnChanges; result: TurnChanges };
  "run.of_session": { params: GetSessionRuns; result: SessionRuns };
  "run.otlp": { params: ExportOtlp; result: string };
  "run.request": { params: GetRequestBody; result: string };
  "app.doctor": { params: Examine; result: Finding[] };
  "sandbox.remedy": { params: GetSandboxRemedy; result: string | null };
  "project.problems": { params: ListProjectProblems; result: Problem[] };
  "text.decode": { params: DecodeText; result: string };
  "repository.locate": { params: LocateRepository; result: RepositoryPlace };
  "teammate.list": { params: ListTeammates; result: TeammateStatus[] };
  "teammate.runs": { params: ListTeammateRuns; result: TeammateRun[] };
  "teammate.save": { params: SaveTeammate; result: Teammate };
  "room.list": { params: ListRooms; result: RoomList };
  "room.create": { params: CreateRoom; result: Room };
  "room.get": { params: GetRoom; result: RoomStatus };
  "room.configure": { params: ConfigureRoom; result: null };
  "room.delete": { params: DeleteRoom; result: null };
  "room.post": { params: SendPost; result: Post };
  "room.read": { params: ReadPosts; result: PostPage };
  "room.search": { params: SearchPosts; result: Post[] };
  "room.mark_read": { params: MarkRead; result: null };
  "room.wake": { params: WakeTeammate; result: null };
  "room.stop": { params: StopRoom; result: null };
  "room.open_goal": { params: FindGoal; result: GoalDetail };
  "goal.get": { params: GetGoal; result: GoalDetail };
  "goal.start": { params: StartGoal; result: null };
  "goal.stop": { params: StopGoal; result: null };
  "goal.discard": { params: DiscardGoal; result: null };
  "goal.card": { params: OfferGoal; result: string };
  "app.introduce": { params: Introduce; result: Introduction };
  "provider.export": { params: ExportProvider; result: ProviderCopy };
  "folder.browse": { params: BrowseFolder; result: Subfolders };
  "git.state": { params: GetGitState; result: GitState | null };
  "git.changes": { params: ListChanges; result: ChangeListing };
  "git.line_counts": { params: CountLines; result: LineCount[] };
  "git.diff": { params: ShowDiff; result: ShownDiff };
  "git.apply": { params: ApplyToFile; result: null };
  "git.stage_all": { params: StageAll; result: null };
  "git.undo_discard": { params: UndoDiscard; result: null };
  "git.draft_message": { params: DraftCommitMessage; result: string };
  "git.commit": { params: CommitChanges; result: string };
  "git.branches": { params: ListBranches; result: string[] };
  "git.switch": { params: SwitchBranch; result: null };
  "git.push": { params: PushBranch; result: Pushed };
  "git.pull_request": { params: GetPullRequest; result: PullRequest | null };
  "git.feedback": { params: DescribeFeedback; result: string };
  "git.review_message": { params: DescribeReview; result: string };
  "task.push": { params: PushTask; result: Pushed };
  "file.list": { params: ListFolder; result: FolderListing };
  "file.read": { params: ReadFilePage; result: FilePage };
  "file.image": { params: ReadNamedImage; result: string | null };
  "terminal.list": { params: ListTerminals; result: TerminalInfo[] };
  "terminal.open": { params: OpenTerminal; result: TerminalInfo };
  "terminal.attach": { params: AttachTerminal; result: TerminalBacklog };
  "terminal.ack": { params: AcknowledgeOutput; result: null };
  "terminal.detach": { params: DetachTerminal; result: null };
  "terminal.write": { params: WriteToTerminal; result: null };
  "terminal.resize": { params: ResizeTerminal; result: null };
  "terminal.close": { params: CloseTerminal; result: null };
  "terminal.run": { params: RunUserCommand; result: null };
  "tunnel.check": { params: CheckPort; result: null };
  "tunnel.open": { params: OpenTunnel; result: null };
  "tunnel.send": { params: SendThroughTunnel; result: null };
  "tunnel.ack": { params: AcknowledgeTunnel; result: null };
  "tunnel.close": { params: CloseTunnel; result: null };
};

export type Events = {
  "session.changed": SessionInfo;
  "session.update": Update;
  "session.deleted": SessionDeleted;
  "app.stale": Stale;
  "app.quitting": Quitting;
  "board.changed": BoardChanged;
  "app.notice": MachineNotice;
  "terminal.output": TerminalOutput;
  "tunnel.data": TunnelData;
};
