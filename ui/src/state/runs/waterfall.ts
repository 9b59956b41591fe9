import type { Span } from "@/bridge";

export type Row = {
  span: Span;
  parent: Span | null;
  children: number;
  open: boolean;
  /** What asked for it was not recorded. */
  orphan: boolean;
};

/** By start, with children under their parents unless those are `folded`, and orphans last. */
export function layOut(spans: Span[], folded: ReadonlySet<string>): Row[] {
  const known = new Set(spans.map((span) => span.id));
  const groups = new Map<string, Span[]>();
  for (const span of spans.toSorted((a, b) => a.started_at - b.started_at)) {
    const orphan = span.parent_id === null ? span.kind === "tool" : !known.has(span.parent_id);
    const key = orphan ? "orphans" : (span.parent_id ?? "roots");
    if (groups.has(key)) groups.get(key)?.push(span);
    else groups.set(key, [span]);
  }
  function rowsOf(span: Span, parent: Span | null, orphan: boolean): Row[] {
    const children = groups.get(span.id) ?? [];
    const open = !folded.has(span.id);
    const below = open ? children.flatMap((child) => rowsOf(child, span, false)) : [];
    return [{ span, parent, children: children.length, open, orphan }, ...below];
  }
  return ["roots", "orphans"].flatMap((group) =>
    (groups.get(group) ?? []).flatMap((span) => rowsOf(span, null, group === "orphans")),
  );
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 20, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 20, 30].map((count) => count * MINUTE),
];

/** At most four round marks for the time scale, from 0 and short of its end. */
export function ticks(length: number): number[] {
  const least = length / 4;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / MINUTE / 60) * 60 * MINUTE;
  return [0, 1, 2, 3].map((count) => count * step).filter((at) => at <= length * 0.85);
}

/** How many spans from the start cannot change any more. An answer gets its place after it ends. */
export function settledCount(spans: Span[]): number {
  const running = spans.findIndex((span) => span.status === "running");
  const lastCall = spans.findLastIndex((span) => span.kind === "model");
  return Math.max(0, running < 0 ? lastCall : Math.min(running, lastCall));
}

export function durationOf(timed: { started_at: number; ended_at: number | null }, now: number) {
  return Math.max(0, (timed.ended_at ?? now) - timed.started_at);
}
