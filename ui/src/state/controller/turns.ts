/** Sending, steering and stopping, and answering what a turn asks. */

import { type ApprovalChoice, type Message, toFailure } from "@/bridge";
import { newId } from "@/lib/id";
import { type ComposerDraft, type PaneKey, paneKey } from "../local";
import type { Pending } from "../runtime";
import { configurationOf, draftOf, isBlank, mentioned, viewOf } from "../selectors";
import { current, dispatch } from "../store";
import { at, call } from "./connection";
import { returnToDraft, setDraft } from "./drafts";
import { follow } from "./feed";
import { returnToLatest } from "./history";

/** Where a message goes. A null session is created by its first message. */
export type Destination = { project: string; sessionId: string | null; taskId?: string | null };

/** `!ls` is a command for the user's shell. `![a](b.png)` is Markdown. */
export const isShellCommand = (text: string) => /^!(?!\[)\s*\S/.test(text);

/** The request ids of commands. Only what is sent from the composer can be one. */
const shellCommands = new Set<string>();

export async function sendDraft(to: Destination, whenBusy: Message["when_busy"] = "steer") {
  const pane = paneKey(to);
  const draft = draftOf(current(), pane);
  if (isBlank(draft)) return;
  const { pending } = viewOf(current(), pane);
  const failed = pending.find((each) => each.returnedAs === draft);
  if (failed) return deliver(to, failed.message);
  // A second message would start a second session.
  if (!to.sessionId && pending.some((each) => each.state === "sending")) return;
  setDraft(pane, null);
  const message = messageOf({ ...draft, when_busy: whenBusy });
  if (isShellCommand(message.text)) shellCommands.add(message.request_id);
  await deliver(to, message);
}

type Content = Partial<ComposerDraft & Message>;

export const send = (to: Destination, content: Content) => deliver(to, messageOf(content));

function messageOf(content: Content): Message {
  const { text = "", images = [], skills = [], files = [], when_busy = "steer" } = content;
  return {
    request_id: newId(),
    text,
    images,
    skills: mentioned(text, "$", skills),
    files: mentioned(text, "@", files),
    when_busy,
    unattached: content.detached ?? [],
    origin: null,
  };
}

/** Safe to repeat: the core knows both commands by the message's request id. */
export async function deliver(to: Destination, message: Message) {
  const pane = paneKey(to);
  const requestId = message.request_id;
  const pending: Pending = { message, state: "sending", failure: null, returnedAs: null };
  dispatch({ type: "messageSent", pane, pending });
  try {
    if (to.sessionId) void returnToLatest(to.sessionId);
    const sessionId = to.sessionId ?? (await createSession(to, requestId));
    const isCommand = shellCommands.has(requestId);
    const sent = isCommand ? { ...message, text: message.text.slice(1) } : message;
    await call(isCommand ? "terminal.run" : "turn.start", { session_id: sessionId, message: sent });
    dispatch({ type: "messageAccepted", pane, requestId, sessionId });
    // It shows as a job now, and becomes a message only if it runs to its end.
    if (isCommand) dispatch({ type: "messageDismissed", pane: sessionId, requestId });
    if (!to.sessionId && current().local.sessionId === sessionId) await follow(sessionId);
  } catch (error) {
    dispatch({ type: "messageFailed", pane, requestId, failure: toFailure(error) });
  }
}

async function createSession({ project, taskId }: Destination, requestId: string): Promise<string> {
  const wanted = configurationOf(current(), null);
  let session = await call("session.create", {
    request_id: requestId,
    project,
    task_id: taskId ?? null,
    ...wanted,
  });
  // A retry gets the session of the first attempt, and the user may have changed something since.
  if ((["model", "effort", "mode"] as const).some((field) => session[field] !== wanted[field])) {
    session = await call("session.configure", { session_id: session.id, ...wanted });
  }
  dispatch({ type: "sessionChanged", session });
  return session.id;
}

export function dismissPending(pane: PaneKey, { message, returnedAs }: Pending) {
  if (!returnedAs) returnToDraft(pane, [message]);
  dispatch({ type: "messageDismissed", pane, requestId: message.request_id });
}

export async function stopTurn(sessionId: string, machine?: string) {
  returnToDraft(sessionId, await at(machine)("turn.stop", { session_id: sessionId }));
}

export async function withdraw(sessionId: string, requestId: string) {
  const message = await call("turn.withdraw", { session_id: sessionId, request_id: requestId });
  if (message) returnToDraft(sessionId, [message]);
}

export function resumeTurn(sessionId: string, machine?: string) {
  return at(machine)("turn.resume", { session_id: sessionId, request_id: newId() });
}

export function approve(
  sessionId: string,
  id: string,
  choice: ApprovalChoice,
  feedback = "",
  machine?: string,
) {
  return at(machine)("prompt.approve", { session_id: sessionId, prompt_id: id, choice, feedback });
}

export function answer(sessionId: string, id: string, answers: string[], machine?: string) {
  return at(machine)("prompt.answer", { session_id: sessionId, prompt_id: id, answers });
}

export async function compact(sessionId: string, instructions = "") {
  try {
    await call("session.compact", { session_id: sessionId, instructions });
  } catch (error) {
    if (instructions) returnToDraft(sessionId, [{ text: `/compact ${instructions}` }]);
    throw error;
  }
}
