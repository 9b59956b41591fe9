// @vitest-environment happy-dom

import { flushSync } from "react-dom";
import { expect, test, vi } from "vitest";
import { create } from "zustand";
import { render } from "@/testing/screen";
import { useMediaQuery } from "./hooks";

const useCount = create(() => 0);
const Probe = () => `${useCount()} ${useMediaQuery("(min-width: 1px)")}`;

test("a media query is parsed once, however often it is read", () => {
  const parse = vi.spyOn(globalThis, "matchMedia");
  render(<Probe />);
  flushSync(() => useCount.setState(1));
  expect(document.body.textContent).toBe("1 true");
  expect(parse).toHaveBeenCalledOnce();
});
