import type { PlanStep } from "@/bridge";

export type ShownStep = PlanStep & { key: string; change: "added" | "removed" | "status" | null };

/** A step is known by its text, and by its occurrence where the text repeats. */
function keyed(steps: PlanStep[]) {
  const seen = new Map<string, number>();
  return steps.map((step) => {
    const occurrence = (seen.get(step.step) ?? 0) + 1;
    seen.set(step.step, occurrence);
    return { ...step, key: `${occurrence}:${step.step}` };
  });
}

/** The new steps, each marked with how it changed, and the removed ones where they stood. */
export function compareSteps(before: PlanStep[], after: PlanStep[]): ShownStep[] {
  const old = keyed(before);
  const shown = keyed(after).map((step): ShownStep => {
    const was = old.find(({ key }) => key === step.key);
    return { ...step, change: was ? (was.status === step.status ? null : "status") : "added" };
  });
  old.forEach((step, index) => {
    if (!shown.some(({ key }) => key === step.key))
      shown.splice(index, 0, { ...step, change: "removed" });
  });
  return shown;
}
