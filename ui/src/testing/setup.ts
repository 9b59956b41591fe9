/** Runs before each test file. */

import { MessageChannel } from "node:worker_threads";
import { afterEach, beforeEach, expect, type MockInstance, vi } from "vitest";

// A test file's context has only the globals of its environment, which lack this one.
Object.assign(globalThis, { MessageChannel });

// The page logs what it cannot handle and goes on, so a test would pass in spite of it.
let logged: MockInstance;
beforeEach(() => {
  logged = vi.spyOn(console, "error").mockClear();
});
afterEach(() => {
  expect(logged.mock.calls).toEqual([]);
});
