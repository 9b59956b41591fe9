import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ChangedFile } from "@/bridge";
import { ActionDialog } from "@/features/shell/ActionDialog";
import { closeOverlay, revert } from "@/state/controller";
import { FilePicker } from "./FilePicker";
import { visible } from "./files";

export function UndoDialog({ sessionId, files }: { sessionId: string; files: ChangedFile[] }) {
  const { t } = useTranslation();
  const [kept, setKept] = useState<string[]>([]);
  const chosen = files.filter((file) => !kept.includes(file.path));
  const count = visible(chosen).length;
  return (
    <ActionDialog
      title={t("changes.undoTitle")}
      confirm={count > 0 ? t("changes.undoFiles", { count }) : t("changes.undo")}
      disabled={count === 0}
      onClose={closeOverlay}
      action={() => revert(sessionId, chosen, "undo")}
    >
      <FilePicker files={files} kept={kept} onChange={setKept} />
    </ActionDialog>
  );
}
