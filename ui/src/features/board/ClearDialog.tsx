import { useState } from "react";
import { useTranslation } from "react-i18next";
import { type Task, toFailure } from "@/bridge";
import { ActionDialog } from "@/features/shell/ActionDialog";
import { inert } from "@/lib/inert";
import { clearTask } from "@/state/board";

type Props = { what: "delete" | "remove_worktree"; task: Task; onClose(): void };

/** Unsaved work gets a second question, which names it. */
export function ClearDialog({ what, task: { card }, onClose }: Props) {
  const { t } = useTranslation();
  const [unsaved, setUnsaved] = useState<string | null>(null);
  if (unsaved !== null) {
    return (
      <ActionDialog
        key="discard"
        danger
        title={t("board.discardTitle")}
        confirm={t("board.discard")}
        onClose={onClose}
        action={() => clearTask(what, card.id, true)}
      >
        <p>{t("board.discardBody")}</p>
        <p className="wrap-anywhere font-mono text-xs">{inert(unsaved)}</p>
      </ActionDialog>
    );
  }
  const clear = () =>
    clearTask(what, card.id, false).catch((error) => {
      const { code, params } = toFailure(error);
      if (code === "worktree_unsaved") setUnsaved(String(params.files));
      throw error;
    });
  return (
    <ActionDialog
      danger
      title={t(`board.${what}.title`)}
      confirm={t(`board.${what}.action`)}
      onClose={onClose}
      action={clear}
    >
      <p className="wrap-anywhere">{t(`board.${what}.body`, { title: inert(card.title) })}</p>
    </ActionDialog>
  );
}
