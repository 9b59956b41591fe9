/** What waits above the composer: unsent messages and running background commands. */

import { CornerDownRight, Globe, ListEnd, SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { inert } from "@/lib/inert";
import { attempt, stopJob, withdraw } from "@/state/controller";
import { openJobLog, openPreview } from "@/state/panes";
import { viewOf } from "@/state/selectors";
import { useApp } from "@/state/store";

const ROW = "flex h-8 items-center gap-2 pr-1 pl-3";

function Tray({ label, children }: { label: string; children: ReactNode[] }) {
  if (children.length === 0) return null;
  return (
    <ul
      aria-label={label}
      className="max-h-28 shrink-0 divide-y overflow-y-auto rounded-lg border bg-paper-sunken [@media(max-height:760px)]:group-has-data-prompt/controls:max-h-8.5"
    >
      {children}
    </ul>
  );
}

export function Queue({ sessionId }: { sessionId: string }) {
  const { t } = useTranslation();
  const { queue, activity } = useApp((state) => viewOf(state, sessionId).status);
  return (
    <Tray label={t("queue.label")}>
      {queue.map(({ request_id, text, when_busy }) => (
        <li key={request_id} className={ROW}>
          {when_busy === "steer" ? (
            <CornerDownRight className="text-ink-muted" />
          ) : (
            <ListEnd className="text-ink-muted" />
          )}
          <span className="flex-1 truncate">
            {inert(text.slice(0, 300)) || t("conversation.image")}
          </span>
          <span className="shrink-0 text-ink-muted text-xs">
            {t(`queue.${activity ? when_busy : "idle"}`)}
          </span>
          <Button small variant="ghost" onClick={() => attempt(withdraw(sessionId, request_id))}>
            {t("queue.withdraw")}
          </Button>
        </li>
      ))}
    </Tray>
  );
}

export function Jobs({ sessionId }: { sessionId: string }) {
  const { t } = useTranslation();
  const jobs = useApp((state) => viewOf(state, sessionId).status.jobs);
  return (
    <Tray label={t("jobs.label")}>
      {jobs.map(({ id, command, ports }) => (
        <li key={id} className={`${ROW} h-auto! flex-wrap gap-y-0 py-1`}>
          <SquareTerminal className="text-status-success" />
          <span title={inert(command)} className="min-w-32 flex-1 truncate font-mono text-xs">
            {inert(command)}
          </span>
          {ports.map((port) => (
            <Button
              key={port}
              small
              variant="ghost"
              icon={Globe}
              onClick={() => openPreview(`localhost:${port}`)}
            >
              {t("jobs.open", { port })}
            </Button>
          ))}
          <Button small variant="ghost" onClick={() => openJobLog(id, command)}>
            {t("jobs.log")}
          </Button>
          <Button small variant="ghost" onClick={() => attempt(stopJob(sessionId, id))}>
            {t("composer.stop")}
          </Button>
        </li>
      ))}
    </Tray>
  );
}
