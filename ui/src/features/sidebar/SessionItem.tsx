import { FileJson, FileText, Pencil, Trash2 } from "lucide-react";
import { memo, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { SessionInfo } from "@/bridge";
import { Input } from "@/components/Field";
import { MenuItem, MenuSeparator } from "@/components/Menu";
import { cx } from "@/lib/cx";
import { mainInput } from "@/lib/focus";
import { inert } from "@/lib/inert";
import { isComposing } from "@/lib/keys";
import {
  attempt,
  changeSession,
  exportSession,
  openSession,
  showOverlay,
} from "@/state/controller";
import { NavItem } from "./NavItem";

function Rename({ session, onDone }: { session: SessionInfo; onDone(): void }) {
  const { t } = useTranslation();
  return (
    <Input
      autoFocus
      aria-label={t("sidebar.sessionTitle")}
      defaultValue={session.title}
      maxLength={200}
      className="-outline-offset-2!"
      onFocus={(event) => event.target.select()}
      onBlur={(event) => {
        const title = event.target.value.trim();
        if (title && title !== session.title) void attempt(changeSession(session.id, { title }));
        onDone();
      }}
      onKeyDown={(event) => {
        if (isComposing(event) || (event.key !== "Enter" && event.key !== "Escape")) return;
        event.preventDefault();
        if (event.key === "Escape") event.currentTarget.value = session.title;
        event.currentTarget.blur();
        mainInput()?.focus();
      }}
    />
  );
}

export const SessionItem = memo(function SessionItem(props: {
  session: SessionInfo;
  selected: boolean;
}) {
  const { session, selected } = props;
  const { t } = useTranslation();
  const [renaming, setRenaming] = useState(false);
  const renameChosen = useRef(false);
  if (renaming) return <Rename session={session} onDone={() => setRenaming(false)} />;

  const title = inert(session.title);
  const colour = session.state === "waiting" ? "bg-status-warning" : "bg-clay";
  const dot =
    session.state === "idle" ? (
      selected && <span className={cx("size-1.5 rounded-full", colour)} />
    ) : (
      <span
        role="img"
        aria-label={t(`sidebar.state.${session.state}`)}
        className={cx(
          "size-1.5 rounded-full ring-3",
          colour,
          session.state === "waiting" ? "ring-status-warning/25" : "ring-clay/25",
        )}
      />
    );
  const items = (
    <>
      <MenuItem
        icon={Pencil}
        onSelect={() => {
          renameChosen.current = true;
        }}
      >
        {t("sidebar.rename")}
      </MenuItem>
      <MenuItem icon={FileText} onSelect={() => attempt(exportSession(session, "md"))}>
        {t("sidebar.exportMarkdown")}
      </MenuItem>
      <MenuItem icon={FileJson} onSelect={() => attempt(exportSession(session, "json"))}>
        {t("sidebar.exportJson")}
      </MenuItem>
      <MenuSeparator />
      <MenuItem
        danger
        icon={Trash2}
        onSelect={() => showOverlay({ kind: "delete", sessionId: session.id })}
      >
        {t("common.delete")}
      </MenuItem>
    </>
  );
  // The input appears once the menu has let go of the focus.
  function onCloseAutoFocus(event: Event) {
    if (!renameChosen.current) return;
    renameChosen.current = false;
    event.preventDefault();
    setRenaming(true);
  }
  return (
    <NavItem
      mark={dot}
      selected={selected}
      title={title}
      onClick={() => openSession(session)}
      onDoubleClick={() => setRenaming(true)}
      menu={{ label: t("sidebar.actionsFor", { name: title }), items, onCloseAutoFocus }}
    >
      {title}
    </NavItem>
  );
});
