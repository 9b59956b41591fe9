/** The cache behind `useQuery`. A key that begins with a `StaleTopic` follows `app.stale`. */

import { keepPreviousData, notifyManager, QueryClient } from "@tanstack/react-query";
import type { StaleTopic } from "@/bridge";

/** The least time between two loads of a topic that changes at every step of every turn. */
export const REFRESH_MS = { runs: 1000 } satisfies Partial<Record<StaleTopic, number>>;

// A timer is slowed down while the window is hidden.
notifyManager.setScheduler((notify) => queueMicrotask(notify));

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // The core is local, says when its data changes, and does not fail by chance.
      networkMode: "always",
      refetchOnWindowFocus: false,
      retry: false,
      gcTime: 0,
      structuralSharing: false,
      placeholderData: keepPreviousData,
    },
  },
});

/** The topics that are being loaded, and whether each has changed again since. */
const changedAgain = new Map<StaleTopic, boolean>();

/** Loads the topic's queries again, one load at a time. */
export async function invalidate(topic: StaleTopic) {
  const busy = changedAgain.has(topic);
  changedAgain.set(topic, true);
  if (busy) return;
  const queryKey = [topic];
  const pause = (REFRESH_MS as Partial<Record<StaleTopic, number>>)[topic];
  while (changedAgain.get(topic)) {
    // A load that is under way may have read before the change: drop it if its view has gone, or
    // else repeat it. Only active ones are awaited, so counting another would freeze the page.
    void queryClient.cancelQueries({ queryKey, type: "inactive" });
    changedAgain.set(topic, queryClient.isFetching({ queryKey, type: "active" }) > 0);
    await queryClient.invalidateQueries({ queryKey }, { cancelRefetch: false });
    if (pause) await new Promise((resume) => setTimeout(resume, pause));
  }
  changedAgain.delete(topic);
}
