import { expect, test } from "vitest";
import type { Settings } from "@/bridge";
import { startApp } from "@/testing/harness";

const disabling = (...disabled_skills: string[]) => ({ disabled_skills }) as Settings;

test("skills that are switched within one round trip all count, but for a refused one", async () => {
  const app = await startApp();
  const { dispatch } = await import("../store");
  dispatch({ type: "fetched", stored: { settings: disabling() } });
  for (const name of "abc") void app.controller.attempt(app.controller.switchSkill(name, false));
  await (await app.take("settings.update")).reply(disabling("a"));
  await (await app.take("settings.update")).refuse("disk_full");
  expect((await app.take("settings.update")).params).toEqual(disabling("a", "c"));
});
