import { useTranslation } from "react-i18next";
import { Dialog } from "@/components/Dialog";
import { FailureNotice } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { closeOverlay, deleteSession } from "@/state/controller";
import { useAction } from "@/state/hooks";
import { useApp } from "@/state/store";

export function DeleteDialog({ sessionId }: { sessionId: string }) {
  const { t } = useTranslation();
  const title = useApp((state) => state.stored.sessions[sessionId]?.title ?? "");
  const { busy, failure, run } = useAction();
  return (
    <Dialog
      danger
      title={t("sidebar.deleteTitle")}
      confirm={t("common.delete")}
      disabled={busy}
      onClose={closeOverlay}
      onConfirm={() => run(() => deleteSession(sessionId))}
    >
      <p className="wrap-anywhere">{t("sidebar.deleteBody", { title: inert(title) })}</p>
      <FailureNotice failure={failure} />
    </Dialog>
  );
}
