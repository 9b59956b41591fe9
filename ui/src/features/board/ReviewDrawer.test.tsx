// @vitest-environment happy-dom

import { beforeEach, expect, test, vi } from "vitest";
import type { Task } from "@/bridge";
import { type App, startApp } from "@/testing/harness";
import { card } from "@/testing/samples";
import { click, fill, find, render } from "@/testing/screen";

let app: App;
beforeEach(async () => {
  app = await startApp();
  const { ReviewDrawer } = await import("./ReviewDrawer");
  const comments = ["First", "Second"].map((text, line) => ({ path: "a", line, quote: "", text }));
  const task = { card: card("1", "review", 1), comments, merge_commit: null } as Task;
  render(<ReviewDrawer task={task} onClose={vi.fn()} />);
  await (await app.take("task.review")).reply({
    base: "base",
    tree: "tree",
    files: [],
    secrets: [],
  });
  fill(find("textarea"), "Edited");
});

test("a comment stays in its place while it is edited", () => {
  const shown = Array.from(document.querySelectorAll("textarea"), ({ value }) => value);
  expect(shown).toEqual(["Edited", "Second"]);
});

test("comments that could not be saved are saved before they are sent", async () => {
  click("Send 2 comments");
  await (await app.take("task.edit")).refuse("disk_full");
  click("Send 2 comments");
  const { params } = await app.take("task.edit");
  expect(params.comments?.map(({ text }) => text)).toContain("Edited");
});

test("comments that could not be saved outlive the drawer, but not their task", async () => {
  find("[aria-label=Close]").click();
  await (await app.take("task.edit")).refuse("disk_full");
  expect(JSON.stringify(app.current().local.drafts)).toContain("Edited");
  await app.emit("board.changed", { cards: [], deleted: ["1"], overview: null });
  expect(app.current().local.drafts).toEqual({});
});
