import { useTranslation } from "react-i18next";
import { ActionDialog } from "@/features/shell/ActionDialog";
import { inert } from "@/lib/inert";
import { closeOverlay, deleteSession } from "@/state/controller";
import { useApp } from "@/state/store";

export function DeleteDialog({ sessionId }: { sessionId: string }) {
  const { t } = useTranslation();
  const title = useApp((state) => state.stored.sessions[sessionId]?.title ?? "");
  return (
    <ActionDialog
      danger
      title={t("sidebar.deleteTitle")}
      confirm={t("common.delete")}
      onClose={closeOverlay}
      action={() => deleteSession(sessionId)}
    >
      <p className="wrap-anywhere">{t("sidebar.deleteBody", { title: inert(title) })}</p>
    </ActionDialog>
  );
}
