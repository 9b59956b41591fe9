import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";

const FIRST_ROWS = 30;

type Props = { title: string; action?: ReactNode; children: ReactNode[] };

/** A titled list of rows, or nothing if there are none. */
export function InboxSection({ title, action, children: rows }: Props) {
  const { t } = useTranslation();
  const [all, setAll] = useState(false);
  if (rows.length === 0) return null;
  return (
    <section aria-label={title}>
      <div className="mb-1.5 flex h-6 items-center gap-2">
        <h3 className="font-medium">{title}</h3>
        <span className="flex-1 text-ink-muted text-xs tabular-nums">{rows.length}</span>
        {action}
      </div>
      <ul className="divide-y rounded-xl border bg-surface">
        {all ? rows : rows.slice(0, FIRST_ROWS)}
      </ul>
      {!all && rows.length > FIRST_ROWS && (
        <Button small variant="ghost" className="mt-1.5" onClick={() => setAll(true)}>
          {t("common.showAll")}
        </Button>
      )}
    </section>
  );
}
