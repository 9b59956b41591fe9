/** Reads whose answers belong to one screen. They are meant for `useQuery`. */

import { call } from "./connection";

export const presets = () => call("provider.presets", {});
export const diskUse = () => call("storage.usage", {});
export const image = (hash: string) => call("image.get", { hash });
export const grants = (project: string) => call("grant.list", { project });
export const skills = (project: string | null) => call("skill.list", { project });

/** A change of `_version` has it read again. */
export function context(sessionId: string, _version: unknown) {
  return call("session.context", { session_id: sessionId });
}

export function skillText(project: string | null, name: string) {
  return call("skill.read", { project, name });
}

export function files(project: string, query: string) {
  return call("project.files", { project, query });
}

export async function search(query: string) {
  return query.trim() ? call("session.search", { query: query.trim() }) : [];
}

export function diffs(sessionId: string, changeIds: string[]) {
  return call("changes.diff", { session_id: sessionId, change_ids: changeIds });
}

export function rewindPreview(sessionId: string, entryId: string) {
  return call("session.preview_rewind", { session_id: sessionId, entry_id: entryId });
}
