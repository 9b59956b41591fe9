/** Changes to a session as a whole, and to the files that it touched. */

import type { ChangedFile, Compaction, SessionInfo, UserMessage } from "@/bridge";
import { toFailure } from "@/bridge";
import { newId } from "@/lib/id";
import { isFolder } from "@/lib/paths";
import type { Configuration } from "../selectors";
import { current, dispatch, setLocal } from "../store";
import { at, call, host } from "./connection";
import { returnToDraft } from "./drafts";
import { unfollow } from "./feed";
import { showOverlay } from "./navigation";
import { revealSession } from "./places";
import { updateSettings } from "./settings";
import { showSaved } from "./toasts";
import { send } from "./turns";

export async function changeSession(
  id: string,
  fields: Partial<Configuration & { title: string }>,
) {
  const session = await call("session.configure", { session_id: id, ...fields });
  dispatch({ type: "sessionChanged", session });
}

/** Applies a choice to the session, and remembers it for new ones unless it is `unrestricted`. */
export async function configure(sessionId: string | null, choice: Partial<Configuration>) {
  const unrestricted = choice.mode === "unrestricted";
  if (!sessionId && choice.mode) setLocal({ newSessionUnrestricted: unrestricted });
  await Promise.all([
    sessionId && changeSession(sessionId, choice),
    unrestricted || updateSettings(choice),
  ]);
}

export function forgetSession(sessionId: string) {
  unfollow(sessionId);
  dispatch({ type: "sessionDeleted", sessionId });
}

export async function deleteSession(sessionId: string) {
  await call("session.delete", { session_id: sessionId });
  forgetSession(sessionId);
}

export async function exportSession(session: SessionInfo, format: "md" | "json") {
  const text = await call("session.export", { session_id: session.id, format });
  const words = session.title.match(/[\p{L}\p{N}]+/gu) ?? ["session"];
  const name = `${[...words.join("-")].slice(0, 60).join("")}.${format}`;
  const path = await host("file.save", { name, text });
  if (path) showSaved(path);
}

export async function fork(sessionId: string, entry: UserMessage) {
  const params = { session_id: sessionId, request_id: newId(), entry_id: entry.id };
  const session = await call("session.fork", params);
  dispatch({ type: "sessionChanged", session });
  returnToDraft(session.id, [entry]);
  await revealSession(session);
}

type RewindScope = { conversation: boolean; files: boolean; keep: string[] };

export async function rewind(id: string, entry: UserMessage | Compaction, scope: RewindScope) {
  await call("session.rewind", { session_id: id, entry_id: entry.id, ...scope });
  if (scope.conversation && entry.kind === "user") returnToDraft(id, [entry]);
}

export async function resend(id: string, edited: UserMessage, scope: RewindScope) {
  await call("session.rewind", { session_id: id, entry_id: edited.id, ...scope });
  await send({ project: current().stored.sessions[id]?.project ?? "", sessionId: id }, edited);
}

export function reverseRewind(
  id: string,
  entryId: string,
  scope: Omit<RewindScope, "conversation">,
) {
  return call("session.reverse_rewind", { session_id: id, entry_id: entryId, ...scope });
}

export function revert(sessionId: string, files: ChangedFile[], direction: "undo" | "redo") {
  const change_ids = files.flatMap((file) => file.change_ids);
  return call("changes.revert", { session_id: sessionId, change_ids, direction });
}

/** A file that changed during a command may hold someone else's save, so the user sees it first. */
export async function requestUndo(sessionId: string, files: ChangedFile[]) {
  if (files.some((file) => file.by_command && !isFolder(file.path))) {
    showOverlay({ kind: "undo", sessionId, files });
  } else {
    await revertOrChoose(sessionId, files, "undo");
  }
}

/** If later edits conflict in some of the files, the user can leave those out. */
export async function revertOrChoose(
  sessionId: string,
  files: ChangedFile[],
  direction: "undo" | "redo",
) {
  try {
    await revert(sessionId, files, direction);
  } catch (error) {
    const failure = toFailure(error);
    const several = files.filter((file) => !isFolder(file.path)).length > 1;
    if (failure.code !== "undo_conflict" || !several) throw error;
    showOverlay({ kind: "undo", sessionId, files, conflict: { direction, failure } });
  }
}

export function stopJob(sessionId: string, jobId: string, machine?: string) {
  return at(machine)("job.stop", { session_id: sessionId, job_id: jobId });
}
