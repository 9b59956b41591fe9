// @vitest-environment happy-dom

import { expect, test } from "vitest";
import { startApp } from "@/testing/harness";
import { click, render } from "@/testing/screen";

test("cancelling Start all takes back the choice of Unrestricted", async () => {
  const app = await startApp();
  const { dispatchBoard, showDialog } = await import("@/state/board/store");
  const { BoardDialogs } = await import("./BoardDialogs");
  dispatchBoard({ type: "overviewFetched", overview: { projects: [], limit: 4 } });
  showDialog({ kind: "startAll", taskIds: ["1"] });
  render(<BoardDialogs />);
  await app.controller.configure(null, { mode: "unrestricted" });
  click("Cancel");
  expect(app.current().local.newSessionUnrestricted).toBe(false);
});
