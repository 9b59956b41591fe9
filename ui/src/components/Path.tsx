import { cx } from "@/lib/cx";
import { revealed } from "@/lib/inert";
import { splitPath } from "@/lib/paths";

/** When room is short the folder gives way first, since the name says more. */
export function Path({
  path,
  full,
  className,
}: {
  path: string;
  full?: string;
  className?: string;
}) {
  const { folder, name } = splitPath(revealed(path));
  return (
    <span
      title={revealed(full ?? path)}
      className={cx("flex min-w-0 font-mono text-xs", className)}
    >
      {folder && <span className="shrink-[999] truncate text-ink-muted">{folder}</span>}
      <span className="truncate">{name}</span>
    </span>
  );
}
