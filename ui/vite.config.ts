import { fileURLToPath } from "node:url";
import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // The window loads the page from a file URL.
  base: "./",
  plugins: [react(), tailwindcss()],
  resolve: { alias: { "@": fileURLToPath(new URL("./src", import.meta.url)) } },
  // Parsed faster than the same as code.
  json: { namedExports: false, stringify: true },
  worker: { format: "es" },
  build: {
    outDir: "../bridge/oarlock_bridge/page",
    emptyOutDir: true,
    // The content policy admits no inlined fonts and no `fetch`, which the polyfill uses.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 1200,
    reportCompressedSize: false,
  },
  logLevel: "warn",
  test: {
    include: ["src/**/*.test.{ts,tsx}"],
    setupFiles: "src/testing/setup.ts",
    // A context for each file costs a third of a process. With one worker, they would share it.
    pool: "vmThreads",
    maxWorkers: 2,
    // An import inside a test compiles much of the page, which takes long on a busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 20_000 } },
  },
});
