import { useCallback, useEffect, useRef, useState } from "react";
import { type Failure, type RunDetail, toFailure } from "@/bridge";
import type { Query } from "../hooks";
import { useApp } from "../store";
import { loadRun, loadRuns, type RunFilter, type RunList } from "./loads";

const CALM_MS = 1000;

type Load<Data> = (held?: Data) => Promise<Data>;

/**
 * Loads again when runs change, one load at a time and at most once a second. What is running is
 * asked for anyway, since another process does not announce its last write.
 */
function useLive<Data>(load: Load<Data>, isRunning: (data: Data) => boolean): Query<Data> {
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ load: Load<Data>; failure: Failure | null }>();
  const held = useRef<Data>(undefined);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new attempt starts it afresh.
  useEffect(() => {
    let [wanted, busy, stale] = [true, false, false];
    async function refresh() {
      stale = true;
      if (busy) return;
      busy = true;
      while (wanted && stale) {
        stale = false;
        try {
          const data = await load(held.current);
          if (!wanted) return;
          held.current = data;
          stale ||= isRunning(data);
          setAnswer({ load, failure: null });
        } catch (error) {
          if (wanted) setAnswer({ load, failure: toFailure(error) });
        }
        await new Promise((resume) => setTimeout(resume, CALM_MS));
      }
      busy = false;
    }
    void refresh();
    const unsubscribe = useApp.subscribe(({ runtime }, { runtime: before }) => {
      if (runtime.revisions.runs !== before.revisions.runs || runtime.core !== before.core) {
        void refresh();
      }
    });
    return () => {
      wanted = false;
      unsubscribe();
    };
  }, [load, isRunning, attempt]);
  const loading = answer?.load !== load;
  const reload = useCallback(() => setAttempt((count) => count + 1), []);
  return { data: held.current, failure: answer?.failure ?? null, loading, reload };
}

const anyRunning = ({ runs }: RunList) => runs.some((run) => run.status === "running");
const stillRunning = ({ run }: RunDetail) => run.status === "running";

/** The latest `count` runs. `filter` must keep its identity while it is unchanged. */
export function useRuns(filter: RunFilter, count: number): Query<RunList> {
  const load = useCallback((held?: RunList) => loadRuns(filter, count, held), [filter, count]);
  return useLive(load, anyRunning);
}

/** For a component that is keyed by the run. */
export function useRun(runId: string): Query<RunDetail> {
  const load = useCallback((held?: RunDetail) => loadRun(runId, held), [runId]);
  return useLive(load, stillRunning);
}
