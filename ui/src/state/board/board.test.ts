import { expect, test } from "vitest";
import type { Card, Work } from "@/bridge";
import { card } from "@/testing/samples";
import { columnsOf, matcher, NO_FILTER, neighbour, positionAt, stateOf, stepFrom } from "./columns";
import { type BoardAction, INITIAL_DATA, reduceBoard } from "./reducer";

const [a, b, c, d] = [
  card("1", "todo", 1, { title: "修复 Login", labels: ["ui"] }),
  card("2", "todo", 2, { priority: "high", labels: ["ui"] }),
  card("3", "todo", 3),
  card("4", "review", 1),
] as const;
const fetched: BoardAction = { type: "cardsFetched", projectId: "p", cards: [c, a, d, b] };
const after = (...actions: BoardAction[]) =>
  [fetched, ...actions].reduce(reduceBoard, INITIAL_DATA);
const columns = columnsOf(after().listed?.cards ?? {}, {});
const ids = (cards: Card[]) => cards.map(({ id }) => id).join("");

test("a delta changes only this project's cards, and a refetch keeps unchanged ones", () => {
  const changed = { ...a, title: "New", revision: 2 };
  const cards = [changed, card("9", "todo", 1, { project_id: "other" })];
  const { listed } = after({ type: "changed", delta: { cards, deleted: ["3"], overview: null } });
  expect(Object.values(listed?.cards ?? {})).toEqual([changed, b, d]);

  const again = after({ type: "cardsFetched", projectId: "p", cards: [changed, { ...b }] });
  expect(again.listed?.cards["1"]).toBe(changed);
  expect(again.listed?.cards["2"]).toBe(b);
});

test("a card stays where it was last put until that move is confirmed", () => {
  const first = positionAt(columns, "4", { column: "todo", before: "1" });
  const second = positionAt(columns, "4", { column: "todo", before: "3" });
  const data = after(
    { type: "moveBegan", id: "4", position: first },
    { type: "moveBegan", id: "4", position: second },
    { type: "moveEnded", id: "4", position: first },
  );
  expect(ids(columnsOf(data.listed?.cards ?? {}, data.moves).todo)).toBe("1243");
  expect(reduceBoard(data, { type: "moveEnded", id: "4", position: second }).moves).toEqual({});
});

test("filters combine text, label and priority", () => {
  const found = (filter: object, described: string[] = []) =>
    ids([a, b, c, d].filter(matcher({ ...NO_FILTER, ...filter }, described)));
  expect(found({ text: "login 修复" })).toBe("1");
  expect(found({ text: "#4" }, ["3"])).toBe("34");
  expect(found({ label: "ui" })).toBe("12");
  expect(found({ label: "ui", priority: "high" })).toBe("2");
});

test("arrow keys find cards and slots, and stop at the edges", () => {
  expect(neighbour(columns, c, "right")).toBe(d);
  expect(neighbour(columns, a, "left")).toBeUndefined();
  expect(stepFrom(columns, a, "down")).toEqual({ column: "todo", before: "3" });
  expect(stepFrom(columns, b, "down")).toEqual({ column: "todo", before: null });
  expect(stepFrom(columns, b, "right")).toEqual({ column: "in_progress", before: null });
  expect([stepFrom(columns, a, "up"), stepFrom(columns, c, "down")]).toEqual([null, null]);
});

test("work that reached a cap has not failed, unless the cap was on failures", () => {
  const causes = ["cap_cost", "cap_steps", "cap_failures", "checks_failed", null];
  const shown = causes.map((cause) => stateOf({ state: "failed", cause } as Work));
  expect(shown).toEqual(["capped", "capped", "failed", "failed", "failed"]);
});
