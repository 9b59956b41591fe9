import type { Failure } from "@/bridge";

/** Whether work ended at a cap on what it may spend. That is no error, and it can go on. */
export const isCapped = (problem: Failure | null) =>
  /^cap_(cost|day_cost|tokens|steps|minutes)$/.test(problem?.code ?? "");
