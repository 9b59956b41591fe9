// @vitest-environment happy-dom

import "@/lib/i18n";
import { expect, test, vi } from "vitest";
import { click, render } from "@/testing/screen";
import { Dialog } from "./Dialog";

test("confirming a dialog does not confirm the one that opened it", () => {
  const [outer, inner] = [vi.fn(), vi.fn()];
  render(
    <Dialog title="" confirm="Start all" onConfirm={outer} onClose={vi.fn()}>
      <Dialog title="" confirm="Run unrestricted" onConfirm={inner} onClose={vi.fn()}>
        Really?
      </Dialog>
    </Dialog>,
  );
  click("Run unrestricted");
  expect(inner).toHaveBeenCalledOnce();
  expect(outer).not.toHaveBeenCalled();
});
