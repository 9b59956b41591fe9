/** Protocol values for tests. Only what a test is about needs to be given. */

import {
  type AgentReport,
  type ApprovalPrompt,
  type AssistantMessage,
  type Block,
  type Card,
  type Change,
  type Column,
  type Entry,
  type InboxItem,
  type Plan,
  PROTOCOL_VERSION,
  type QuestionPrompt,
  type SessionInfo,
  type SessionSnapshot,
  type Status,
  type Task,
  type ToolCall,
  type ToolResult,
  type TurnEnded,
  type Update,
  type UserMessage,
} from "@/bridge";
import { EMPTY_VIEW } from "@/state/runtime";

export const PROJECT = "/project";

let position = 0;

export function stamp() {
  position++;
  return { id: `entry-${position}`, position, at: 0, turn: 1 };
}

export function user(text: string, request_id = text): UserMessage {
  return {
    kind: "user",
    request_id,
    text,
    images: [],
    skills: [],
    files: [],
    origin: null,
    ...stamp(),
  };
}

export function assistant(...parts: (string | Block)[]): AssistantMessage {
  const blocks = parts.map(
    (text): Block => (typeof text === "string" ? { type: "text", text } : text),
  );
  const rest = { model: "model", stop_reason: "end_turn", usage: null, cost: null };
  return { kind: "assistant", blocks, ...rest, ...stamp() };
}

export function toolCall(name: string, id: string): ToolCall {
  return { type: "tool_call", id, name, input: {}, defect: null };
}

export function result(call_id: string, fields: Partial<ToolResult> = {}): ToolResult {
  const nothing = { duration_ms: null, exit_code: null, diff: null, seen: {} };
  const lists = { images: [], changes: [], uncaptured: [], refused: [] };
  const outcome = { tool: "", status: "ok", text: "" } as const;
  return { kind: "tool_result", call_id, ...outcome, ...nothing, ...lists, ...stamp(), ...fields };
}

export function plan(anchor: string): Plan {
  const steps: Plan["steps"] = [{ step: "Look", status: "pending" }];
  return { kind: "plan", steps, anchor, updates: 0, ...stamp() };
}

export function report(): AgentReport {
  const from = { session_id: "child", task_name: "look", agent_turn: 1 };
  const rest = { text: "Found it", problem: null, changes: [], uncaptured: [], refused: [] };
  return { kind: "agent_report", outcome: "completed", ...from, ...rest, ...stamp() };
}

export function turnEnded(fields: Partial<TurnEnded> = {}): TurnEnded {
  const ending = { outcome: "completed", mode: "auto", problem: null } as const;
  return {
    kind: "turn_ended",
    ...ending,
    files: [],
    uncaptured: [],
    refused: [],
    ...stamp(),
    ...fields,
  };
}

export function session(id: string, fields: Partial<SessionInfo> = {}): SessionInfo {
  const place = { id, project: PROJECT, title: id, created_at: 0, updated_at: 0, parent: null };
  const setup = { model: "model", effort: null, mode: "auto" } as const;
  return { ...place, ...setup, state: "idle", outcome: null, room_id: null, ...fields };
}

export function page(entries: Entry[], more_before = false, more_after = false) {
  return { entries, more_before, more_after };
}

export function snapshot(id: string, fields: Partial<SessionSnapshot> = {}): SessionSnapshot {
  const head = { version: PROTOCOL_VERSION, epoch: "first", sequence: 0, session: session(id) };
  const live = { draft: null, tools: [], status: EMPTY_VIEW.status };
  return { ...head, ...live, page: page([]), plan: null, undone: [], ...fields };
}

export function update(session_id: string, sequence: number, change: Change | string): Update {
  const delta = { type: "delta", draft_id: "draft", index: 0, kind: "text" } as const;
  const head = { version: PROTOCOL_VERSION, session_id, epoch: "first", sequence };
  return { ...head, change: typeof change === "string" ? { ...delta, text: change } : change };
}

export function task(fields: Partial<Task> = {}): Task {
  return {
    ...{ card: card("1", "todo", 1), repository_id: "r", description: "", base: "", created_at: 0 },
    ...{ checks: [], results: [], comments: [], refused: [], in_checkout: false },
    ...{ place: null, order: null, problem: null, tree: null, passed: null, merge_commit: null },
    ...{
      caps: { cost: null, steps: null, minutes: null },
      given_caps: { cost: null, steps: null, minutes: null },
      refuse_when_away: false,
      allow: [],
      launch_id: null,
    },
    ...{ registries: false, agent: null, conflicts: [], resolving: false, landing: null },
    ...{ merge_order: null, merge_failure: null, committed_changes: null, vetted: "" },
    ...fields,
  };
}

export function question(...texts: string[]): QuestionPrompt {
  const questions = texts.map((text) => ({ question: text, options: [] }));
  return { kind: "question", id: "prompt", call_id: "call", questions };
}

export function approval(fields: Partial<ApprovalPrompt> = {}): ApprovalPrompt {
  return {
    ...{ kind: "approval", id: "prompt", call_id: "call", tool: "bash", headline: "run" },
    ...{ dangerous: false, command: "make", summary_complete: false, sandboxed: true, rulings: [] },
    ...{ reason: null, preview: null, agent: null, details: null, after_call: false },
    ...fields,
  };
}

export function inboxItem(id: string, fields: Partial<InboxItem> = {}): InboxItem {
  const turn = { id, session_id: id, task_id: null, title: id, project: PROJECT, at: 0 };
  return {
    ...turn,
    state: "running",
    detached: true,
    prompts: [],
    wait: null,
    ending: null,
    room_id: null,
    card: null,
    ...fields,
  };
}

export const status = (fields: Partial<Status>): Status => ({ ...EMPTY_VIEW.status, ...fields });
export const committed = (entry: Entry): Change => ({ type: "committed", entry });

export function card(id: string, column: Column, rank: number, more: Partial<Card> = {}): Card {
  const blank = { project_id: "p", priority: null, labels: [], work: null, revision: 1 };
  return {
    id,
    title: `Task ${id}`,
    column,
    rank,
    ...blank,
    ...{ assignee: null, goal_id: null, room_id: null },
    after: [],
    every: "",
    next_run: null,
    ...more,
  };
}
