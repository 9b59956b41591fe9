import { useTranslation } from "react-i18next";
import type { TaskChanges } from "@/bridge";
import { Notice } from "@/components/Feedback";
import { revealed } from "@/lib/inert";

const SHOWN_PATHS = 10;

/** The files of a task that no commit will have. */
export function SecretsLeftOut({ changes: { secrets } }: { changes: TaskChanges }) {
  const { t } = useTranslation();
  if (secrets.length === 0) return null;
  const shown = secrets.slice(0, SHOWN_PATHS).map(revealed);
  const files = [...shown, ...(secrets.length > SHOWN_PATHS ? ["…"] : [])].join(", ");
  return <Notice tone="warning">{t("board.secrets", { count: secrets.length, files })}</Notice>;
}
