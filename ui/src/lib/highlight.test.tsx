// @vitest-environment happy-dom

import { flushSync } from "react-dom";
import { expect, test, vi } from "vitest";
import { create } from "zustand";
import { render } from "@/testing/screen";
import { type HighlightRequest, useHighlighted } from "./highlight";

vi.stubGlobal(
  "Worker",
  class {
    onmessage?: (event: object) => void;
    postMessage({ id, code }: HighlightRequest) {
      const lines = [[{ text: code, color: "red" }]];
      queueMicrotask(() => this.onmessage?.({ data: { id, lines } }));
    }
  },
);

function Block({ useCode, report }: { useCode(): string; report(coloured: boolean): void }) {
  report(Boolean(useHighlighted(useCode(), "python")[0]?.[0]?.color));
  return null;
}

/** Shows a block. Only one that is in the cache has its colours at once. */
function show(first: string) {
  const useCode = create(() => first);
  let coloured = false;
  const report = (now: boolean) => {
    coloured = now;
  };
  render(<Block useCode={useCode} report={report} />);
  return {
    cached: coloured,
    grow: (code: string) => flushSync(() => useCode.setState(code)),
    settle: () => vi.waitUntil(() => coloured, { timeout: 20_000, interval: 5 }),
  };
}

test("only the latest version of a streaming block is kept", async () => {
  const block = show("pri");
  await block.settle();
  block.grow("print");
  await block.settle();
  expect([show("print").cached, show("pri").cached]).toEqual([true, false]);
});

test("a few long blocks fill the cache", async () => {
  const long = (letter: string) => letter.repeat(90_000);
  for (const letter of "abcdef") await show(long(letter)).settle();
  expect([show(long("b")).cached, show(long("a")).cached]).toEqual([true, false]);
});
