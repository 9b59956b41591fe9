/** The Runs page's queries. What is running is asked for each second, as its figures grow. */

import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { RunDetail } from "@/bridge";
import { REFRESH_MS } from "../queryClient";
import { loadRun, loadRuns, PAGE_SIZE, type RunFilter, type RunList } from "./loads";

const BETWEEN_PARTS_MS = 100;

/** The latest `count` runs. */
export function useRuns(filter: RunFilter, count: number) {
  const keyFor = (size: number) => ["runs", "list", filter, size];
  return useQuery<RunList>({
    queryKey: keyFor(count),
    queryFn({ client }) {
      const held = (size: number) => client.getQueryData<RunList>(keyFor(size));
      return loadRuns(filter, count, held(count) ?? held(count - PAGE_SIZE));
    },
    refetchInterval: ({ state }) =>
      state.data?.runs.some((run) => run.status === "running") && REFRESH_MS.runs,
  });
}

/** A long run holds megabytes of spans, and opens sooner afresh than with all of them. */
export function useForgetRunsOnClose() {
  const client = useQueryClient();
  useEffect(() => () => client.removeQueries({ queryKey: ["runs", "detail"] }), [client]);
}

export function useRun(runId: string) {
  return useQuery<RunDetail>({
    queryKey: ["runs", "detail", runId],
    queryFn: ({ client, queryKey }) => loadRun(runId, client.getQueryData(queryKey)),
    refetchInterval: ({ state: { data, error } }) =>
      data?.more && !error ? BETWEEN_PARTS_MS : data?.run.status === "running" && REFRESH_MS.runs,
  });
}
