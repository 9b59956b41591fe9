/** The Inbox: the work of every project, on any machine, that runs, waits, asks or has ended unseen. */

import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Inbox, InboxItem, InboxJob } from "@/bridge";
import { openRoom, openTask, startTasks } from "./board";
import { attempt, resumeTurn, revealSession, showMachine, stopTurn } from "./controller";
import { callOn } from "./controller/connection";
import { HOME } from "./local";
import { useMachines } from "./machines";

/** Its `id` tells it only from the others of its machine. */
export type PlacedItem = InboxItem & { machine: string };
export type PlacedJob = InboxJob & { machine: string };
type Placed = PlacedItem | PlacedJob;

/** This computer's. `InboxWatcher` keeps it loaded, so a screen that opens need not ask again. */
export function useOwnInbox() {
  return useQuery({
    queryKey: ["inbox"],
    queryFn: () => callOn(HOME)("inbox.list", {}),
    staleTime: Infinity,
  });
}

/** By machine, for those that have answered. */
export function useInboxes(): [string, Inbox][] {
  const own = useOwnInbox().data;
  const others = useMachines(({ inboxes }) => inboxes);
  return useMemo(() => Object.entries(own ? { [HOME]: own, ...others } : others), [own, others]);
}

export function useInboxItems(): PlacedItem[] {
  const inboxes = useInboxes();
  return useMemo(
    () => inboxes.flatMap(([machine, { items }]) => items.map((item) => ({ ...item, machine }))),
    [inboxes],
  );
}

export function useInboxJobs(): PlacedJob[] {
  return useInboxes().flatMap(([machine, { jobs }]) => jobs.map((job) => ({ ...job, machine })));
}

export const isOpen = ({ state }: InboxItem) => state !== "ended";
export const needsUser = ({ state }: InboxItem) => state === "asking" || state === "ended";

const machinesOf = (items: Placed[]) => [...new Set(items.map(({ machine }) => machine))];

export function dismissEndings(items: PlacedItem[]) {
  const idsOn = (machine: string) =>
    items.flatMap((each) => (each.machine === machine ? each.id : []));
  return Promise.all(
    machinesOf(items).map((machine) => callOn(machine)("inbox.dismiss", { ids: idsOn(machine) })),
  );
}

/** Stops all work on the machines that these are on. */
export function stopAll(items: Placed[]) {
  return Promise.all(machinesOf(items).map((machine) => callOn(machine)("inbox.stop_all", {})));
}

export function stopItem({ task_id, session_id, machine }: PlacedItem) {
  if (task_id) return callOn(machine)("task.stop", { task_id });
  return stopTurn(session_id ?? "", machine);
}

export function resumeItem({ task_id, session_id, machine }: PlacedItem) {
  if (!task_id) return resumeTurn(session_id ?? "", machine);
  return showMachine(machine, () => attempt(startTasks([task_id])));
}

export function openItem({ task_id, session_id, room_id, project, machine }: PlacedItem) {
  return showMachine(machine, () => {
    if (room_id) return attempt(openRoom(room_id));
    return attempt(task_id ? openTask(task_id) : revealSession({ id: session_id ?? "", project }));
  });
}

export function openJob({ session_id, project, machine }: PlacedJob) {
  return showMachine(machine, () => attempt(revealSession({ id: session_id, project })));
}
