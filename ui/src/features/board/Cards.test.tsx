// @vitest-environment happy-dom

import { expect, test } from "vitest";
import type { BoardProject } from "@/bridge";
import { startApp } from "@/testing/harness";
import { card } from "@/testing/samples";
import { fill, find, render } from "@/testing/screen";

test("a hidden card does not wait to take the focus from the filter", async () => {
  await startApp();
  const { NO_FILTER, setView, useBoard } = await import("@/state/board");
  const { Cards } = await import("./Cards");
  // As after closing the detail of a task that the filter hides.
  setView({ filter: { ...NO_FILTER, text: "other" }, focusing: "1" });
  const project: BoardProject = { id: "p", name: "", repositories: [], setup: "", copy: [] };
  render(<Cards project={project} cards={{ 1: card("1", "todo", 1) }} />);
  fill(find("input"), "");
  expect(useBoard.getState().view.focusing).toBeNull();
});
