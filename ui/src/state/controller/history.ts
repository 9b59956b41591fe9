/** Pages of a long session. Only a bounded window of it is ever in memory. */

import { historyOf } from "../selectors";
import { current, dispatch } from "../store";
import { call, claim } from "./connection";
import { takeSnapshot } from "./feed";
import { inBackground } from "./toasts";

const PAGE = 200;
export const MOST_ENTRIES = 1200;

const paging = new Set<string>();

export async function loadPage(sessionId: string, side: "before" | "after") {
  const edge = () => historyOf(current(), sessionId).entries.at(side === "before" ? 0 : -1);
  const from = edge();
  if (!from || paging.has(sessionId)) return;
  paging.add(sessionId);
  const params = { session_id: sessionId, position: from.position, direction: side, limit: PAGE };
  await inBackground(
    call("session.entries", params).then((page) => {
      paging.delete(sessionId);
      if (edge() !== from) return;
      dispatch({ type: "paged", sessionId, page, side });
      // Entries committed while the window was away from the end were passed over.
      if (side === "after" && !page.more_after) void takeSnapshot(sessionId);
    }),
  );
  paging.delete(sessionId);
}

export function trimHistory(sessionId: string, keep: "start" | "end") {
  dispatch({ type: "trimmed", sessionId, keep, count: MOST_ENTRIES - PAGE });
}

export async function loadAround(sessionId: string, position: number) {
  const { entries } = historyOf(current(), sessionId);
  if (entries.some((entry) => entry.position === position)) return;
  const isLatest = claim(`around:${sessionId}`);
  const common = { session_id: sessionId, limit: PAGE / 2 };
  const [before, after] = await Promise.all([
    call("session.entries", { ...common, position: position + 1, direction: "before" }),
    call("session.entries", { ...common, position, direction: "after" }),
  ]);
  if (!isLatest()) return;
  const page = {
    entries: [...before.entries, ...after.entries],
    more_before: before.more_before,
    more_after: after.more_after,
  };
  dispatch({ type: "paged", sessionId, page, side: "instead" });
  if (!page.more_after) await takeSnapshot(sessionId);
}

export async function returnToLatest(sessionId: string) {
  if (historyOf(current(), sessionId).moreAfter) await takeSnapshot(sessionId);
}
