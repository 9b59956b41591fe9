import { describe, expect, test } from "vitest";
import type { AttributeKey, Span } from "@/bridge";
import protocol from "@/bridge/protocol.generated.ts?raw";
import { LOCALES } from "@/lib/i18n";
import { ATTRIBUTES, attributeKeys } from "./attributes";
import { createRunFormat } from "./format";
import { layOut, settledCount, ticks } from "./waterfall";

function span(id: string, kind: Span["kind"], started_at: number, parent_id: string | null = null) {
  return { id, kind, started_at, parent_id, status: "completed" } as Span;
}

describe("the waterfall", () => {
  const spans = [
    span("lost", "tool", 1, "gone"),
    span("second", "model", 30),
    span("late", "tool", 40, "first"),
    span("summary", "model", 21, "compaction"),
    span("unasked", "tool", 0),
    span("early", "tool", 11, "first"),
    span("compaction", "compaction", 20),
    span("first", "model", 10),
  ];
  const drawn = (...folded: string[]) =>
    layOut(spans, new Set(folded))
      .map((row) => `${row.parent ? ">" : ""}${row.orphan ? "?" : ""}${row.span.id}`)
      .join(" ");

  test("is sorted by start, with children under their parents and orphans last", () => {
    expect(drawn()).toBe("first >early >late compaction >summary second ?unasked ?lost");
  });

  test("folds one group and still counts it", () => {
    expect(drawn("first")).toBe("first compaction >summary second ?unasked ?lost");
    expect(layOut(spans, new Set(["first"]))[0]).toMatchObject({ children: 2, open: false });
  });

  test("has round marks that leave room for their labels", () => {
    expect(ticks(1900)).toEqual([0, 500, 1000, 1500]);
    expect(ticks(100_000)).toEqual([0, 30_000, 60_000]);
    expect(ticks(7.5 * 3_600_000).map((at) => at / 3_600_000)).toEqual([0, 2, 4, 6]);
  });

  test("fetches again from the first running span or the last model call", () => {
    const [call, tool] = [span("a", "model", 0), span("b", "tool", 0)];
    expect(settledCount([])).toBe(0);
    expect(settledCount([call, tool, call, tool])).toBe(2);
    expect(settledCount([call, { ...tool, status: "running" }, call])).toBe(1);
  });
});

describe("attributes", () => {
  const union = /export type AttributeKey =([^;]+);/.exec(protocol)?.[1] ?? "";
  const allowed = Array.from(union.matchAll(/"(\w+)"/g), (key) => key[1] as AttributeKey);

  test("the page knows exactly the core's allow-list", () => {
    expect(Object.keys(ATTRIBUTES).toSorted()).toEqual(allowed.toSorted());
  });

  test.each(allowed)("%s is classed as main or secondary and has three labels", (key) => {
    expect(["main", "secondary"]).toContain(ATTRIBUTES[key]);
    const labels = Object.values(LOCALES).map((locale) => locale.runs.attribute[key]);
    expect(labels.filter(Boolean)).toHaveLength(3);
  });

  test("main ones come first", () => {
    const attributes = { call_id: "c", effects: "run", sandboxed: false, exit_code: 0 };
    expect(attributeKeys({ attributes })).toEqual(["exit_code", "sandboxed", "effects", "call_id"]);
  });
});

test.each([
  ["Asia/Taipei", "2026-03-01T17:00:00Z", "2026-03-01T16:00:00Z"],
  ["America/New_York", "2026-11-02T04:30:00Z", "2026-11-01T04:00:00Z"],
  ["America/Santiago", "2024-09-08T15:00:00Z", "2024-09-08T04:00:00Z"],
])("today starts by the clocks of %s", (zone, at, start) => {
  expect(createRunFormat("en-US", zone).dayStart(Date.parse(at))).toBe(Date.parse(start));
});

test("what has just happened says so", () => {
  const { ago } = createRunFormat("zh-CN", null);
  expect([ago(5000), ago(180_000)]).toEqual(["刚刚", "3 分钟前"]);
});

test("a cost that is not all known is never rounded up, nor shown as free", () => {
  const { smallCost } = createRunFormat("en-US", null);
  const shown = (cost: number | null, cost_is_partial: boolean) =>
    smallCost({ status: "cancelled", cost, cost_is_partial });
  expect([shown(0.001, false), shown(0.00039, true)]).toEqual(["$0.0010", "≥$0.0003"]);
  expect([shown(null, true), shown(null, false)]).toEqual(["Cost unknown", false]);
});
