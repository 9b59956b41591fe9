import {
  BadgeCheck,
  CircleAlert,
  CircleCheck,
  CirclePause,
  Clock,
  GitPullRequestArrow,
  Hand,
  Hourglass,
  Loader,
  type LucideIcon,
  X,
} from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { InboxItem } from "@/bridge";
import { Button, IconButton } from "@/components/Button";
import { STATES } from "@/features/cards/marks";
import { FailureNotice, FailureText } from "@/features/shell/Failures";
import { RefusedCalls, WaitText } from "@/features/shell/Waits";
import { cx } from "@/lib/cx";
import { inert } from "@/lib/inert";
import { stateOf } from "@/state/board";
import { isCapped } from "@/state/caps";
import { useAction, useFormat, useProjectsOf } from "@/state/hooks";
import { dismissEndings, openItem, type PlacedItem, resumeItem, stopItem } from "@/state/inbox";
import { useMachineName } from "@/state/machines";
import { projectLabel } from "@/state/selectors";

const STATUSES = {
  asking: [Hand, "text-status-warning"],
  waiting: [Hourglass, "text-status-warning"],
  running: [Loader, "text-ink-soft"],
  queued: [Clock, "text-ink-muted"],
  completed: [CircleCheck, "text-status-success"],
  ready: [GitPullRequestArrow, "text-ink-soft"],
  verified: [BadgeCheck, "text-status-success"],
  failed: [CircleAlert, "text-status-danger"],
  cancelled: [CirclePause, "text-ink-muted"],
  capped: [CirclePause, "text-status-warning"],
  interrupted: [CirclePause, "text-status-warning"],
  proposal: [Hand, "text-status-warning"],
  paused: [CirclePause, "text-status-warning"],
} satisfies Record<string, [LucideIcon, string]>;

function statusOf({ state, ending, task_id, room_id }: InboxItem): keyof typeof STATUSES {
  if (!ending) return state === "ended" ? "completed" : state;
  if (ending.awaits) return ending.awaits;
  if (ending.outcome === "failed" && isCapped(ending.problem?.code)) return "capped";
  if (!(task_id || room_id) || ending.outcome !== "completed") return ending.outcome;
  return ending.verified ? "verified" : "ready";
}

/** One turn or task, with what can be done about it. `children` are its open prompts. */
export function InboxRow({ item, children }: { item: PlacedItem; children?: ReactNode }) {
  const { t } = useTranslation();
  const format = useFormat();
  const project = projectLabel(useProjectsOf(item.machine), item.project);
  const machine = useMachineName(item.machine);
  const { busy, failure, run } = useAction();
  const { ending, wait, task_id } = item;
  const status = statusOf(item);
  // Finished work says what its card says now.
  const work = ending?.outcome === "completed" && item.card?.work;
  const standing = work && work.state === "ready" ? stateOf(work) : "ready";
  const [Icon, tone] = standing === "ready" ? STATUSES[status] : STATES[standing];
  const label = standing === "ready" ? t(`inbox.status.${status}`) : t(`board.states.${standing}`);
  const title = inert(item.title) || t("sidebar.newSession");
  const facts = [
    machine,
    inert(project),
    task_id && `#${task_id}`,
    format.instant(item.at),
    ending?.cost && format.cost(ending.cost, ending.cost_is_partial),
  ];
  const problem = ending?.problem;
  const act = (action: (item: PlacedItem) => Promise<unknown>) => () => run(() => action(item));
  return (
    <li aria-label={title} data-inbox={status} className="flex flex-col gap-2 px-3.5 py-2.5">
      <div className="flex items-center gap-2.5">
        <Icon className={cx("size-4", tone, Icon === Loader && "animate-spin")} />
        <div className="min-w-0 flex-1">
          <p title={title} className="truncate font-medium">
            {title}
          </p>
          <p className="text-ink-muted text-xs tabular-nums">
            <span className={tone}>{wait ? <WaitText wait={wait} /> : label}</span>
            {facts.filter(Boolean).map((fact) => ` · ${fact}`)}
          </p>
        </div>
        <div className="flex shrink-0 items-center gap-1">
          {!ending && (
            <Button small variant="ghost" disabled={busy} onClick={act(stopItem)}>
              {t("composer.stop")}
            </Button>
          )}
          {ending && ending.outcome !== "completed" && !item.room_id && (
            <Button small disabled={busy} onClick={act(resumeItem)}>
              {t(status === "failed" ? "common.retry" : "outcome.resume")}
            </Button>
          )}
          <Button small onClick={act(openItem)}>
            {t(status === "ready" || status === "verified" ? "changes.review" : "common.open")}
          </Button>
          {ending && (
            <IconButton
              small
              icon={X}
              label={t("common.dismiss")}
              onClick={act(() => dismissEndings([item]))}
            />
          )}
        </div>
      </div>
      <div className="space-y-2 pl-6.5 empty:hidden">
        {problem && (
          <p className="wrap-anywhere line-clamp-4 whitespace-pre-line text-ink-soft text-xs">
            <FailureText failure={problem} />
          </p>
        )}
        {ending && <RefusedCalls calls={ending.refused} />}
        <FailureNotice failure={failure} />
        {children}
      </div>
    </li>
  );
}
