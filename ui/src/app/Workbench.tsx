import { useEffect } from "react";
import { useTranslation } from "react-i18next";
import { Modal, ModalTitle } from "@/components/Dialog";
import { ConversationPane } from "@/features/conversation/ConversationPane";
import { SettingsNav, SettingsPage } from "@/features/settings/SettingsPage";
import { Banners } from "@/features/shell/Banners";
import { Header } from "@/features/shell/Header";
import { ChatNav } from "@/features/sidebar/ChatNav";
import { ShowSidebarButton, Sidebar } from "@/features/sidebar/Sidebar";
import { Welcome } from "@/features/welcome/Welcome";
import { useMediaQuery } from "@/lib/hooks";
import { setNarrow, toggleSidebar } from "@/state/controller";
import { needsKey } from "@/state/selectors";
import { useApp } from "@/state/store";

function Main() {
  const settings = useApp((state) => state.local.settings);
  const project = useApp((state) => state.local.project);
  const sessionId = useApp((state) => state.local.sessionId);
  const keyless = useApp((state) => needsKey(state) || state.local.connecting);
  if (settings) return <SettingsPage section={settings} />;
  // Earlier sessions can be read without a key.
  if (!project || (keyless && !sessionId)) return <Welcome />;
  return <ConversationPane project={project} sessionId={sessionId} />;
}

export function Workbench() {
  const { t } = useTranslation();
  const settings = useApp((state) => state.local.settings);
  const { narrow, hidden, floating } = useApp((state) => state.local.sidebar);
  const isNarrow = useMediaQuery("(max-width: 719.98px)");
  useEffect(() => setNarrow(isNarrow), [isNarrow]);

  const sidebar = <Sidebar>{settings ? <SettingsNav section={settings} /> : <ChatNav />}</Sidebar>;
  const docked = !narrow && !hidden;
  return (
    <div className="flex h-full">
      {docked && sidebar}
      {floating && (
        <Modal onClose={toggleSidebar} className="inset-y-0 left-0 animate-fade shadow-float">
          <ModalTitle className="sr-only">{t("sidebar.label")}</ModalTitle>
          {sidebar}
        </Modal>
      )}
      <main className="flex min-w-0 flex-1 flex-col">
        <Header leading={!docked && <ShowSidebarButton />} />
        <Banners />
        <Main />
      </main>
    </div>
  );
}
