// @vitest-environment happy-dom

import { expect, test } from "vitest";
import type { CardPlan, Goal, GoalCard, GoalDetail, GoalReport } from "@/bridge";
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
  await (await app.take("inbox.list")).reply({ items, day_cost: 0, day_cost_is_partial: false });
  await expect.poll(() => find("li", "Card 1").textContent).toContain("Waiting for you");
  expect(find("li", "Card 2").textContent).toContain("Building");
});

test("a goal's ending names the cards whose last fixes nobody reviewed", async () => {
  const app = await startApp();
  const { GoalEnding } = await import("./GoalEnding");
  const cards = [
    { task_id: "1", rounds: 1, approved: true },
    { task_id: "2", rounds: 2, approved: false },
  ];
  const facts = { state: "done", branch: "goal", cost: 1, max_cost: 20 };
  const report = { ...facts, landed: ["1", "2"], left: [] } as unknown as GoalReport;
  render(<GoalEnding goalId="7" report={report} />);
  const goal = { ...facts, id: "7", title: "Goal", cards } as Goal;
  await (await app.take("goal.get")).reply({ goal, plans: [] } as unknown as GoalDetail);
  await expect
    .poll(() => find("p", "not reviewed again").textContent)
    .toBe("#2 landed with last fixes that were not reviewed again.");
});
