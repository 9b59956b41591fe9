/** Immutable edits of one part of the state. */

import { type ComposerDraft, EMPTY_DRAFT, type PaneKey } from "../local";
import { EMPTY_VIEW, type View } from "../runtime";
import { EMPTY_HISTORY, type History } from "../stored";
import type { State } from "./actions";

export function patch<Layer extends keyof State>(
  state: State,
  layer: Layer,
  fields: Partial<State[Layer]>,
): State {
  return { ...state, [layer]: { ...state[layer], ...fields } };
}

export function without<Value>(record: Record<string, Value>, key: string) {
  const { [key]: _, ...rest } = record;
  return rest;
}

export const viewOf = (state: State, pane: PaneKey) => state.runtime.views[pane] ?? EMPTY_VIEW;
export const draftOf = (state: State, pane: PaneKey) => state.local.drafts[pane] ?? EMPTY_DRAFT;
export const historyOf = (state: State, pane: PaneKey) =>
  state.stored.histories[pane] ?? EMPTY_HISTORY;

export function editView(state: State, pane: PaneKey, fields: Partial<View>): State {
  const view = { ...viewOf(state, pane), ...fields };
  return patch(state, "runtime", { views: { ...state.runtime.views, [pane]: view } });
}

export function editHistory(state: State, sessionId: string, fields: Partial<History>): State {
  const history = { ...historyOf(state, sessionId), ...fields };
  return patch(state, "stored", { histories: { ...state.stored.histories, [sessionId]: history } });
}

export function editDraft(state: State, pane: PaneKey, fields: Partial<ComposerDraft>): State {
  const draftEdits = state.local.draftEdits + 1;
  const draft = { ...draftOf(state, pane), ...fields, revision: draftEdits };
  const { text, images, skills, files } = draft;
  const empty = [text, images, skills, files].every(({ length }) => length === 0);
  const others = without(state.local.drafts, pane);
  const drafts = empty ? others : { ...others, [pane]: draft };
  return patch(state, "local", { drafts, draftEdits });
}

export function unreachable(value: never): never {
  throw new Error(`Unhandled case: ${JSON.stringify(value)}`);
}
