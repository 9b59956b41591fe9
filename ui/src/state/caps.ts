/** Whether a problem's code is that of a cap on what work may spend. That is no error. */
export const isCapped = (code?: string | null) =>
  /^cap_(cost|day_cost|tokens|steps|minutes)$/.test(code ?? "");
