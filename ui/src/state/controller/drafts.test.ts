import { expect, test } from "vitest";
import { startApp } from "@/testing/harness";
import { PROJECT } from "@/testing/samples";

async function sendHello() {
  const app = await startApp();
  await app.open("a");
  app.controller.editDraft("a", { text: "Hello" });
  void app.controller.sendDraft({ project: PROJECT, sessionId: "a" });
  return { app, start: await app.take("turn.start") };
}

test("a draft that was sent leaves no entry", async () => {
  const { app, start } = await sendHello();
  await start.reply("started");
  expect(app.current().local.drafts).toEqual({});
});

test("a draft that was emptied and begun again is not taken for the one that was sent", async () => {
  const { app, start } = await sendHello();
  for (const text of ["", "Next"]) app.controller.editDraft("a", { text });
  await start.reply("started");
  expect(app.typed("a")).toBe("Next");
});
