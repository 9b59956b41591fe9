import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ChangedFile } from "@/bridge";
import { Dialog } from "@/components/Dialog";
import { FailureNotice } from "@/features/shell/Failures";
import { closeOverlay, revert } from "@/state/controller";
import { useAction } from "@/state/hooks";
import { FilePicker } from "./FilePicker";
import { visible } from "./files";

export function UndoDialog({ sessionId, files }: { sessionId: string; files: ChangedFile[] }) {
  const { t } = useTranslation();
  const [kept, setKept] = useState<string[]>([]);
  const { busy, failure, run } = useAction();
  const chosen = files.filter((file) => !kept.includes(file.path));
  const count = visible(chosen).length;
  return (
    <Dialog
      title={t("changes.undoTitle")}
      confirm={count > 0 ? t("changes.undoFiles", { count }) : t("changes.undo")}
      disabled={busy || count === 0}
      onClose={closeOverlay}
      onConfirm={() => run(() => revert(sessionId, chosen, "undo").then(closeOverlay))}
    >
      <FilePicker files={files} kept={kept} onChange={setKept} />
      <FailureNotice failure={failure} />
    </Dialog>
  );
}
