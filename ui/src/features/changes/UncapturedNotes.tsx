import { Info } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Uncaptured } from "@/bridge";
import { inert } from "@/lib/inert";

const NAMED_SUBJECTS = 5;

/** What may have changed but cannot be undone, a line for each reason. */
export function UncapturedNotes({ items }: { items: Uncaptured[] }) {
  const { t } = useTranslation();
  const reasons = [...new Set(items.map((item) => item.reason))];
  return reasons.map((reason) => {
    const all = items.filter((item) => item.reason === reason).map((item) => inert(item.subject));
    const rest = all.length > NAMED_SUBJECTS ? ` +${all.length - NAMED_SUBJECTS}` : "";
    return (
      <p key={reason} className="wrap-anywhere flex gap-2 px-3 py-1.5 text-ink-muted text-xs">
        <Info className="mt-0.5" />
        {t(`changes.uncaptured.${reason}`, {
          subject: all.slice(0, NAMED_SUBJECTS).join(", ") + rest,
        })}
      </p>
    );
  });
}
