// @vitest-environment happy-dom

import { expect, test } from "vitest";
import type { CardPlan, Goal, GoalCard } from "@/bridge";
import { startApp } from "@/testing/harness";
import { inboxItem } from "@/testing/samples";
import { find, render } from "@/testing/screen";

test("a goal's card says when its builder waits for an answer", async () => {
  const app = await startApp();
  const { StepRow } = await import("./Proposal");
  const row = (task_id: string) => {
    const [title, step] = [`Card ${task_id}`, "building"] as const;
    const plan: CardPlan = {
      task_id,
      title,
      description: "",
      checks: [],
      after: [],
      assignee: null,
    };
    const card = { task_id, title, step } as GoalCard;
    return <StepRow key={task_id} goal={{ state: "running" } as Goal} card={card} plan={plan} />;
  };
  render(["1", "2"].map(row));
  const items = [inboxItem("a", { state: "asking", task_id: "1" })];
  await (await app.take("inbox.list")).reply({ items, day_cost: 0 });
  await expect.poll(() => find("li", "Card 1").textContent).toContain("Waiting for you");
  expect(find("li", "Card 2").textContent).toContain("Building");
});
