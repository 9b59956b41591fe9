import { Bell, CircleAlert, CircleCheck, X } from "lucide-react";
import { useEffect } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { FLOATING } from "@/components/Menu";
import { dismissToast, openSession, revealFile } from "@/state/controller";
import type { Toast } from "@/state/local";
import { useApp } from "@/state/store";
import { FailureText } from "./Failures";

const LINGER_MS = 8000;
const ICONS = {
  failure: <CircleAlert className="mt-1.25 text-status-danger" />,
  saved: <CircleCheck className="mt-1.25 text-status-success" />,
  attention: <Bell className="mt-1.25 text-ink-muted" />,
};

function ToastCard({ toast }: { toast: Toast }) {
  const { t } = useTranslation();
  const session = useApp(
    ({ stored }) => toast.kind === "attention" && stored.sessions[toast.sessionId],
  );
  // A failure, or a question that blocks a turn, stays until it is dealt with.
  const stays = toast.kind === "failure" || (session && session.state === "waiting");
  useEffect(() => {
    if (stays) return;
    const timer = setTimeout(() => dismissToast(toast.id), LINGER_MS);
    return () => clearTimeout(timer);
  }, [toast, stays]);

  return (
    <div
      role={toast.kind === "failure" ? "alert" : "status"}
      className={`${FLOATING} pointer-events-auto flex animate-rise items-start gap-2.5 py-2 pr-1.5 pl-3`}
    >
      {ICONS[toast.kind]}
      <div className="wrap-anywhere line-clamp-8 min-w-0 flex-1 py-0.5">
        {toast.kind === "failure" && <FailureText failure={toast.failure} />}
        {toast.kind === "saved" && t("app.saved", { path: toast.path })}
        {toast.kind === "attention" && (
          <>
            <p className="truncate font-medium">{toast.title}</p>
            <p className="text-ink-muted">{toast.body}</p>
          </>
        )}
      </div>
      {session && (
        <Button small onClick={() => openSession(session)}>
          {t("common.open")}
        </Button>
      )}
      {toast.kind === "saved" && (
        <Button small onClick={() => revealFile(toast.path)}>
          {t("common.reveal")}
        </Button>
      )}
      <Button
        small
        variant="ghost"
        icon={X}
        aria-label={t("common.dismiss")}
        onClick={() => dismissToast(toast.id)}
      />
    </div>
  );
}

export function Toasts() {
  const toasts = useApp((state) => state.local.toasts);
  return (
    <div
      aria-live="polite"
      className="pointer-events-none fixed top-13 right-4 z-50 w-96 max-w-[90vw] space-y-2"
    >
      {toasts.map((toast) => (
        <ToastCard key={toast.id} toast={toast} />
      ))}
    </div>
  );
}
