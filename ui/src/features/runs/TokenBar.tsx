import { useTranslation } from "react-i18next";
import type { Usage } from "@/bridge";
import { useFormat } from "@/state/hooks";

export function TokenBar({ usage }: { usage: Usage }) {
  const { t } = useTranslation();
  const format = useFormat();
  const disjoint = [
    ["input", usage.input, "bg-trace-2"],
    ["cacheRead", usage.cache_read, "bg-trace-6"],
    ["cacheWrite", usage.cache_write, "bg-trace-5"],
    ["reasoning", usage.reasoning, "bg-trace-3"],
    [usage.reasoning > 0 ? "otherOutput" : "output", usage.output - usage.reasoning, "bg-trace-4"],
  ] as const;
  const parts = disjoint.filter(([, tokens]) => tokens > 0);
  return (
    <>
      <div className="mb-2 flex h-2 gap-px overflow-hidden rounded-full bg-paper-hover">
        {parts.map(([name, tokens, colour]) => (
          <span key={name} className={`min-w-0.75 ${colour}`} style={{ flex: tokens }} />
        ))}
      </div>
      <ul className="grid grid-cols-2 gap-x-6 gap-y-0.5 text-xs">
        {parts.map(([name, tokens, colour]) => (
          <li key={name} className="flex items-center gap-2">
            <span className={`size-2 shrink-0 rounded-xs ${colour}`} />
            <span className="flex-1 text-ink-soft">{t(`runs.tokens.${name}`)}</span>
            <span className="tabular-nums">{format.count(tokens)}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
