// @vitest-environment happy-dom

import { expect, test, vi } from "vitest";
import type { Ending, InboxItem, Work } from "@/bridge";
import { startApp } from "@/testing/harness";
import { approval, card, inboxItem } from "@/testing/samples";
import { click, find, render } from "@/testing/screen";

async function show(...items: InboxItem[]) {
  const app = await startApp();
  const { InboxPage } = await import("./InboxPage");
  const { InboxWatcher } = await import("./InboxWatcher");
  render(
    <>
      <InboxWatcher />
      <InboxPage />
    </>,
  );
  await (await app.take("inbox.list")).reply({
    items,
    day_cost: 3,
    day_cost_is_partial: false,
    jobs: [],
  });
  return app;
}

function ended(id: string, ending: Partial<Ending>, task_id: string | null = null) {
  const plain: Ending = {
    outcome: "completed",
    problem: null,
    refused: [],
    cost: 1,
    cost_is_partial: false,
    verified: false,
    awaits: null,
  };
  return inboxItem(id, { state: "ended", task_id, ending: { ...plain, ...ending } });
}

test("it opens on what finished, what was refused and what is known of the cost", async () => {
  const refused = [{ tool: "bash", subject: "git push" }];
  await show(
    ended("a", { refused }),
    ended("b", { verified: true }, "7"),
    ended("c", { outcome: "failed", cost: null }),
  );
  expect(find("dl").textContent).toBe("Finished2Did not finish1Calls refused1Cost≥$2.00");
  expect(find("[data-inbox=completed]").textContent).toContain("git push");
  expect(find("[data-inbox=verified]").textContent).toContain("#7");
});

test("a cap is no failure, and a proposal waits above what has ended", async () => {
  const problem = { code: "cap_cost", params: { limit: "0.30" } } as const;
  await show(ended("a", { outcome: "failed", problem }), ended("b", { awaits: "proposal" }));
  expect(find("li").dataset.inbox).toBe("proposal");
  expect(find("[data-inbox=capped]").textContent).toMatch(/Cap reached.*Continue/);
});

test("a finished task says what its card says now, and its files are looked at", async () => {
  const work = { state: "ready", conflicted: true } as Work;
  const app = await show({ ...ended("b", {}, "7"), card: card("7", "review", 1, { work }) });
  expect(find("li").textContent).toContain("In conflict");
  await (await app.take("board.survey")).reply(null);
});

test("work that waits says why and until when, above what has ended", async () => {
  const wait = { reason: "provider", since: 0, subject: "Anthropic", problem: null } as const;
  const app = await show(
    ended("b", {}),
    inboxItem("a", { state: "waiting", wait: { ...wait, resume_at: Date.now() + 235_000 } }),
  );
  expect(find("li").textContent).toContain("Anthropic is unavailable; next try in 4 min");
  expect(app.hostCalls.findLast(({ service }) => service === "window.guard")?.params).toEqual({
    busy: true,
  });
});

test("a card that slides under the pointer is not answered by the second click of two", async () => {
  const [first, second] = ["a", "b"].map((id) =>
    inboxItem(id, { state: "asking", prompts: [approval()] }),
  );
  const app = await show(first as InboxItem, second as InboxItem);
  expect(document.activeElement).toBe(document.body);
  vi.advanceTimersByTime(400);
  await app.receive();
  click("Allow once");
  expect((await app.take("prompt.approve")).params.session_id).toBe("a");
  await app.emit("app.stale", { topics: ["inbox"] });
  await (await app.take("inbox.list")).reply({
    items: [second as InboxItem],
    day_cost: 3,
    day_cost_is_partial: false,
    jobs: [],
  });
  click("Allow once");
  await expect(app.take("prompt.approve")).rejects.toThrow();
});

test("a turn's ending goes once its session is on screen, and a task's stays", async () => {
  const app = await show(ended("a", {}), ended("b", {}, "7"));
  await app.open("b");
  await expect(app.take("inbox.dismiss")).rejects.toThrow();
  await app.open("a");
  expect((await app.take("inbox.dismiss")).params.ids).toEqual(["a"]);
});

test("a job that outlived its turn is listed, and can be stopped", async () => {
  const app = await show();
  const job = { id: "1", command: "npm run dev", ports: [5173] };
  await app.emit("app.stale", { topics: ["inbox"] });
  await (await app.take("inbox.list")).reply({
    items: [],
    day_cost: 0,
    day_cost_is_partial: false,
    jobs: [{ session_id: "a", project: "/work/shop", job, title: "Serve", task_id: "7" }],
  });
  expect(find("[data-inbox=job]").textContent).toContain("npm run devshop · #7 · Serve");
  find("[data-inbox=job] button").click();
  expect((await app.take("job.stop")).params).toEqual({ session_id: "a", job_id: "1" });
});
