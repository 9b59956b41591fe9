import { beforeEach, expect, test } from "vitest";
import { type App, startApp } from "@/testing/harness";
import { assistant, committed, PROJECT, page, session, snapshot, update } from "@/testing/samples";

let app: App;
beforeEach(async () => {
  app = await startApp();
  await app.open("a");
});

const draft = (text: string) => ({ id: "draft", blocks: [{ kind: "text" as const, text }] });

test("there is one listener however often sessions switch", async () => {
  for (const id of "babab") await app.open(id);
  await app.emit("session.update", update("b", 1, "once"));
  expect(app.listeners).toHaveLength(1);
  expect(app.streamed("b")).toBe("once");
});

test("deltas are applied in one step", async () => {
  let steps = 0;
  app.useApp.subscribe(() => steps++);
  await app.emit("session.update", ...[..."stream"].map((text, at) => update("a", at + 1, text)));
  expect([app.streamed("a"), steps]).toEqual(["stream", 1]);
});

test("a duplicate is ignored", async () => {
  await app.emit("session.update", update("a", 1, "x"), update("a", 1, "x"), update("a", 2, "y"));
  await app.emit("session.update", update("a", 2, "y"));
  expect(app.streamed("a")).toBe("xy");
  expect(app.view("a").sync).toBe("live");
});

test("nothing is applied across a gap, and a replay fills it", async () => {
  await app.emit("session.update", update("a", 1, "x"), update("a", 3, "z"));
  expect([app.streamed("a"), app.view("a").sync]).toEqual(["x", "recovering"]);
  const replay = await app.take("session.replay");
  expect(replay.params).toEqual({ session_id: "a", epoch: "first", sequence: 1 });
  await app.emit("session.update", update("a", 4, "!"));
  await replay.reply([update("a", 2, "y"), update("a", 3, "z")]);
  expect([app.streamed("a"), app.view("a").sync]).toEqual(["xyz!", "live"]);
});

test("a failed replay takes a snapshot, and later updates follow it", async () => {
  await app.emit("session.update", update("a", 5, "e"));
  await (await app.take("session.replay")).refuse("replay_unavailable");
  const request = await app.take("session.snapshot");
  await app.emit("session.update", update("a", 6, "f"), update("a", 7, "g"));
  await request.reply(snapshot("a", { sequence: 6, draft: draft("abcdef") }));
  expect(app.streamed("a")).toBe("abcdefg");
});

test.each([{ epoch: "second" }, { version: 99 }])("%o takes a snapshot", async (difference) => {
  await app.emit("session.update", { ...update("a", 1, "stale"), ...difference });
  expect(app.streamed("a")).toBeUndefined();
  const fresh = snapshot("a", { epoch: "second", draft: draft("fresh") });
  await (await app.take("session.snapshot")).reply(fresh);
  expect(app.streamed("a")).toBe("fresh");
});

test("when two loads overlap, the later request wins", async () => {
  void app.controller.takeSnapshot("a");
  void app.controller.takeSnapshot("a");
  const [earlier, later] = [await app.take("session.snapshot"), await app.take("session.snapshot")];
  await later.reply(snapshot("a", { draft: draft("later") }));
  await earlier.reply(snapshot("a", { draft: draft("earlier") }));
  expect(app.streamed("a")).toBe("later");
});

test("two sessions stream at once", async () => {
  await app.open("b");
  const turns = [1, 2, 3].flatMap((at) => [update("a", at, `a${at}`), update("b", at, `b${at}`)]);
  await app.emit("session.update", ...turns);
  expect([app.streamed("a"), app.streamed("b")]).toEqual(["a1a2a3", "b1b2b3"]);
});

test("the stored message replaces its draft in a single step", async () => {
  await app.emit("session.update", update("a", 1, "Hello"));
  const copies = new Set<number>();
  app.useApp.subscribe(() =>
    copies.add(app.history("a").entries.length + Number(!!app.view("a").draft)),
  );
  await app.emit("session.update", update("a", 2, committed(assistant("Hello"))));
  expect([...copies]).toEqual([1]);
  expect(app.view("a").draft).toBeNull();
});

test("old messages keep their identity through a stream and a resync", async () => {
  const old = assistant("Old");
  await app.open("a", { page: page([old]) });
  const { entries } = app.history("a");
  await app.emit("session.update", update("a", 1, "New"));
  expect(app.history("a").entries).toBe(entries);
  await app.open("a", { page: page([old]) });
  expect(app.history("a").entries[0]).toBe(entries[0]);
});

test("a sub-agent's updates are kept only while its transcript is open", async () => {
  await app.emit("session.update", update("child", 1, "dropped"));
  expect(app.current().runtime.views).not.toHaveProperty("child");
  void app.controller.showAgent("child");
  await (await app.take("session.snapshot")).reply(snapshot("child", { sequence: 1 }));
  await app.emit("session.update", update("child", 2, "shown"));
  expect(app.streamed("child")).toBe("shown");

  await app.open("b");
  await app.emit("session.update", update("child", 3, "dropped"));
  expect(app.current().local.agentId).toBeNull();
  expect(app.current().runtime.views).not.toHaveProperty("child");
});

test.each([
  ["the settings", () => app.controller.openSettings("runs")],
  ["a sub-agent's transcript", () => void app.controller.showAgent("child")],
])("a session that works behind %s keeps only its latest entries", async (_, cover) => {
  cover();
  const steps = Array.from({ length: 1500 }, (_, at) => committed(assistant(`Step ${at}`)));
  await app.emit("session.update", ...steps.map((step, at) => update("a", at + 1, step)));
  expect(app.history("a").entries.length).toBeLessThanOrEqual(400);
  expect(app.history("a").moreBefore).toBe(true);
});

test("a page that arrives after its session was deleted is not kept", async () => {
  void app.controller.loadAround("a", 1);
  await app.emit("session.deleted", { session_id: "a" });
  for (const _ of ["before", "after"]) await (await app.take("session.entries")).reply(page([]));
  expect(app.current().stored.histories).toEqual({});
});

test("a turn that ends out of sight is announced, and a sub-agent's is not", async () => {
  const parent = { lead_id: "a", task_name: "look", role: "explorer" } as const;
  for (const each of [session("b"), session("child", { parent })]) {
    await app.emit(
      "session.changed",
      { ...each, state: "running" },
      { ...each, outcome: "completed" },
    );
  }
  expect(app.current().local.toasts).toMatchObject([{ sessionId: "b", body: "Finished" }]);
  expect(app.hostCalls.filter(({ service }) => service === "notify")).toHaveLength(1);
  expect(app.current().stored.sessions.b).toMatchObject({ project: PROJECT, outcome: "completed" });
});
