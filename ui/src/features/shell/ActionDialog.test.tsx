// @vitest-environment happy-dom

import "@/lib/i18n";
import { expect, test, vi } from "vitest";
import { current } from "@/state/store";
import { click, render } from "@/testing/screen";
import { ActionDialog } from "./ActionDialog";

async function confirmAndCancel(action: () => Promise<void>) {
  const onClose = vi.fn();
  render(
    <ActionDialog title="" confirm="Go" action={action} onClose={onClose}>
      Slow
    </ActionDialog>,
  );
  click("Go");
  click("Cancel");
  await new Promise(setImmediate);
  return onClose;
}

test("an action that outlasts its dialog does not close the next one", async () => {
  expect(await confirmAndCancel(() => Promise.resolve())).toHaveBeenCalledOnce();
});

test("an action that fails after its dialog was closed says so", async () => {
  await confirmAndCancel(() => Promise.reject(new Error("Too late")));
  expect(current().local.toasts).toMatchObject([{ kind: "failure" }]);
});
