import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL("../src", import.meta.url)) } },
  publicDir: false,
  ssr: { noExternal: true },
  build: {
    ssr: fileURLToPath(new URL("./page.ts", import.meta.url)),
    rolldownOptions: { output: { entryFileNames: "page.mjs" } },
  },
  logLevel: "error",
});
