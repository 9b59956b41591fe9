import { useHighlighted } from "@/lib/highlight";
import { CopyButton } from "../Button";
import { CODE_TEXT } from "../Output";
import { Tokens } from "../Tokens";

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const lines = useHighlighted(code, language.toLowerCase());
  return (
    <div className="rounded-lg border bg-surface">
      <div className="flex h-8 items-center justify-between border-b pr-1 pl-3 text-ink-muted text-xs">
        <span className="truncate">{language}</span>
        <CopyButton text={code} />
      </div>
      <pre className={`${CODE_TEXT} px-3 py-2.5 leading-5`}>
        <code>
          {lines.map((tokens, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a line is known by its number.
            <span key={index} className="block min-h-5">
              <Tokens tokens={tokens} />
            </span>
          ))}
        </code>
      </pre>
    </div>
  );
}
