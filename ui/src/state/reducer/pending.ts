/** The life of a sent message, from its bubble to its place in the journal. */

import { EMPTY_DRAFT, type PaneKey, paneKey } from "../local";
import type { Pending } from "../runtime";
import type { State } from "./actions";
import { draftOf, editDraft, editView, patch, viewOf } from "./edit";

const idOf = (pending: Pending) => pending.message.request_id;

/** The composer has kept the text of a failed message that came from it. */
const isSuperseded = ({ state, revision }: Pending) => state === "failed" && revision !== null;

export function addPending(state: State, pane: PaneKey, added: Pending): State {
  const others = viewOf(state, pane).pending.filter(
    (pending) => !isSuperseded(pending) && idOf(pending) !== idOf(added),
  );
  return editView(state, pane, { pending: [...others, added] });
}

export function editPending(
  state: State,
  pane: PaneKey,
  requestId: string,
  fields: Partial<Pending>,
): State {
  const pending = viewOf(state, pane).pending.map((each) =>
    idOf(each) === requestId ? { ...each, ...fields } : each,
  );
  return editView(state, pane, { pending });
}

export function dropPending(state: State, pane: PaneKey, requestId: string): State {
  const pending = viewOf(state, pane).pending.filter((each) => idOf(each) !== requestId);
  return editView(state, pane, { pending });
}

function clearComposer(state: State, pane: PaneKey, pending: Pending): State {
  const untouched =
    paneKey(state.local) === pane && draftOf(state, pane).revision === pending.revision;
  return untouched ? editDraft(state, pane, EMPTY_DRAFT) : state;
}

/** The core shows that it has these messages, which can be before it replies. */
export function settlePending(state: State, pane: PaneKey, requestIds: string[]): State {
  return viewOf(state, pane)
    .pending.filter((pending) => requestIds.includes(idOf(pending)))
    .reduce(
      (next, pending) => dropPending(clearComposer(next, pane, pending), pane, idOf(pending)),
      state,
    );
}

export function acceptPending(state: State, pane: PaneKey, requestId: string, sessionId: string) {
  const pending = viewOf(state, pane).pending.find((each) => idOf(each) === requestId);
  if (!pending) return state;
  const accepted = { state: "accepted", revision: null } as const;
  let next = editPending(clearComposer(state, pane, pending), pane, requestId, accepted);
  if (pane === sessionId) return next;

  // The first message turns the new-session pane into a session.
  next = dropPending(next, pane, requestId);
  if (paneKey(state.local) !== pane) return next;
  next = editView(next, sessionId, { pending: [{ ...pending, ...accepted }] });
  next = editDraft(editDraft(next, sessionId, draftOf(next, pane)), pane, EMPTY_DRAFT);
  return patch(next, "local", { sessionId, newSessionUnrestricted: false });
}
