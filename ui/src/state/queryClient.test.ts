import { QueryObserver } from "@tanstack/react-query";
import { expect, test } from "vitest";
import { latest, startApp } from "@/testing/harness";

test("a change during the first load is loaded afterwards, and a burst only once", async () => {
  const app = await startApp();
  const { query } = await import("./queries");
  const observer = new QueryObserver(
    latest.queryClient,
    query("inbox.list", {}, { topic: "inbox" }),
  );
  observer.subscribe(() => {});
  const first = await app.take("inbox.list");
  for (const _ of [1, 2, 3]) await app.emit("app.stale", { topics: ["inbox"] });
  await first.reply({ items: [], day_cost: 1, day_cost_is_partial: false, jobs: [] });
  await (await app.take("inbox.list")).reply({
    items: [],
    day_cost: 2,
    day_cost_is_partial: false,
    jobs: [],
  });
  expect(observer.getCurrentResult().data?.day_cost).toBe(2);
  await expect(app.take("inbox.list")).rejects.toThrow();
});

test("a view that comes back does not take an answer from before the change", async () => {
  const app = await startApp();
  const { query } = await import("./queries");
  const show = () =>
    new QueryObserver(latest.queryClient, query("inbox.list", {}, { topic: "inbox" }));
  const inbox = { items: [], day_cost_is_partial: false, jobs: [] };
  const leave = show().subscribe(() => {});
  const abandoned = await app.take("inbox.list");
  leave();
  await app.emit("app.stale", { topics: ["inbox"] });
  const observer = show();
  observer.subscribe(() => {});
  await abandoned.reply({ ...inbox, day_cost: 1 });
  await (await app.take("inbox.list")).reply({ ...inbox, day_cost: 2 });
  expect(observer.getCurrentResult().data?.day_cost).toBe(2);
});
