import { Tooltip } from "radix-ui";
import { type ComponentType, useEffect } from "react";
import { useTranslation } from "react-i18next";
import { type Failure, toFailure } from "@/bridge";
import { Boundary } from "@/components/Boundary";
import { deferred } from "@/components/deferred";
import { Loading, Logo } from "@/components/Feedback";
import { preloadMarkdown } from "@/components/markdown/Markdown";
import { NoticeSlot } from "@/components/NoticeSlot";
import { InboxWatcher } from "@/features/inbox/InboxWatcher";
import { FolderDialog } from "@/features/machines/FolderDialog";
import { FailureNotice } from "@/features/shell/Failures";
import { Toasts } from "@/features/shell/Toasts";
import { afterPaint } from "@/lib/afterPaint";
import type { Local } from "@/state/local";
import { finishStartup, initialize } from "@/state/startup";
import { useApp } from "@/state/store";
import { Overlays } from "./Overlays";
import { useAppearance } from "./useAppearance";
import { Workbench } from "./Workbench";

const SHELLS: Record<Local["mode"], ComponentType> = {
  workbench: Workbench,
  board: deferred(async () => (await import("@/features/board/BoardShell")).BoardShell),
};

function Halted({ failure, onRetry }: { failure: Failure; onRetry(): void }) {
  const { t } = useTranslation();
  return (
    <main className="grid h-full place-items-center bg-paper p-6">
      <div className="w-full max-w-lg space-y-4">
        <Logo className="h-9" />
        <h1 className="font-semibold text-xl tracking-tight">{t("app.halted")}</h1>
        <FailureNotice failure={failure} onRetry={onRetry} />
        <NoticeSlot />
        <Toasts />
      </div>
    </main>
  );
}

function Screen() {
  const { t } = useTranslation();
  const ready = useApp((state) => state.runtime.ready);
  const fatal = useApp((state) => state.runtime.fatal);
  const core = useApp((state) => state.runtime.core);
  const Shell = SHELLS[useApp((state) => state.local.mode)];
  useEffect(() => {
    if (ready) afterPaint(() => void Promise.all([finishStartup(), preloadMarkdown()]));
  }, [ready]);
  const switching = useApp((state) => state.runtime.switching);
  if (switching) return null;
  if (fatal) return <Halted failure={fatal} onRetry={initialize} />;
  if (ready) {
    return (
      <>
        <InboxWatcher />
        <Shell />
        <Overlays />
        <FolderDialog />
        <Toasts />
      </>
    );
  }
  return (
    <main className="flex h-full">
      <Loading
        label={
          core.state === "down" ? t("app.coreDown", { detail: core.detail }) : t("app.starting")
        }
      />
    </main>
  );
}

export function App() {
  useAppearance();
  return (
    <Tooltip.Provider delayDuration={500} disableHoverableContent>
      <Boundary
        fallback={(error) => (
          <Halted failure={toFailure(error)} onRetry={() => location.reload()} />
        )}
      >
        <Screen />
      </Boundary>
    </Tooltip.Provider>
  );
}
