import { useMemo } from "react";
import { terminalLines } from "@/lib/inert";
import { useLineLimit } from "./Fold";

export const CODE_TEXT = "whitespace-pre-wrap wrap-anywhere font-mono text-xs";

/** Plain text from a tool. With `tail`, the end is what is shown first. */
export function Output({ text, tail }: { text: string; tail?: boolean }) {
  const lines = useMemo(() => terminalLines(text), [text]);
  const [limit, more] = useLineLimit(lines.length, tail ? 10 : 16);
  if (lines.length === 0) return null;
  return (
    <div>
      {tail && more}
      <pre className={`${CODE_TEXT} px-3 py-2 text-ink-soft`}>
        {(tail ? lines.slice(-limit) : lines.slice(0, limit)).join("\n")}
      </pre>
      {!tail && more}
    </div>
  );
}
