import type { TFunction } from "i18next";
import {
  ArrowDown,
  ArrowUp,
  BadgeCheck,
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleDotDashed,
  CirclePause,
  CircleSlash,
  Clock,
  Equal,
  Flame,
  GitMerge,
  GitPullRequestArrow,
  Hand,
  Hourglass,
  ListChecks,
  Loader,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Column, Priority, Work } from "@/bridge";
import { LineCounts } from "@/components/Diff";
import type { Choice } from "@/components/Menu";
import { WaitText } from "@/features/shell/Waits";
import { cx } from "@/lib/cx";
import { PRIORITIES, stateOf } from "@/state/board";
import { useFormat } from "@/state/hooks";

export const COLUMN_ICONS: Record<Column, LucideIcon> = {
  backlog: CircleDashed,
  todo: Circle,
  in_progress: CircleDotDashed,
  review: CircleDot,
  done: CircleCheck,
};

const PRIORITY_ICONS: Record<Priority, LucideIcon> = {
  urgent: Flame,
  high: ArrowUp,
  medium: Equal,
  low: ArrowDown,
};

export const STATES: Record<ReturnType<typeof stateOf>, [LucideIcon, string]> = {
  queued: [Clock, "text-ink-muted"],
  preparing: [Loader, "text-ink-soft"],
  running: [Loader, "text-ink-soft"],
  checking: [Loader, "text-ink-soft"],
  merging: [Loader, "text-ink-soft"],
  held: [Hourglass, "text-status-warning"],
  waiting: [Hand, "text-status-warning"],
  planned: [ListChecks, "text-status-warning"],
  stopped: [CirclePause, "text-ink-muted"],
  interrupted: [CirclePause, "text-status-warning"],
  capped: [CirclePause, "text-status-warning"],
  failed: [CircleAlert, "text-status-danger"],
  ready: [GitPullRequestArrow, "text-ink-soft"],
  verified: [BadgeCheck, "text-status-success"],
  unchanged: [CircleSlash, "text-ink-muted"],
  folder_missing: [TriangleAlert, "text-status-warning"],
  conflicted: [TriangleAlert, "text-status-warning"],
  fails_when_merged: [CircleAlert, "text-status-danger"],
  merged: [GitMerge, "text-ink-muted"],
  already_committed: [GitMerge, "text-ink-muted"],
};
const SHOWN_IDS = 3;

/** Such as `#3 #4 #7 …`. */
export function numbered(ids: string[]): string {
  const shown = ids.slice(0, SHOWN_IDS).map((id) => `#${id}`);
  return [...shown, ...(ids.length > SHOWN_IDS ? ["…"] : [])].join(" ");
}

export function priorityChoices(t: TFunction): Choice<Priority>[] {
  return PRIORITIES.map((value) => ({
    value,
    label: t(`board.priorities.${value}`),
    icon: PRIORITY_ICONS[value],
  }));
}

export function PriorityMark({ priority, spelled }: { priority: Priority; spelled?: boolean }) {
  const { t } = useTranslation();
  const [Icon, name] = [PRIORITY_ICONS[priority], t(`board.priorities.${priority}`)];
  return (
    <span title={name} className="flex items-center gap-1">
      <Icon className={priority === "urgent" ? "text-status-danger" : "text-ink-soft"} />
      <span className={spelled ? undefined : "sr-only"}>{name}</span>
    </span>
  );
}

/** A task's state, with the lines that it changed and what it has cost. */
export function WorkStatus({ work, className }: { work: Work; className?: string }) {
  const { t } = useTranslation();
  const format = useFormat();
  const state = stateOf(work);
  const queued = work.state === "queued";
  // One that waits its turn in a queue has said so already.
  const inLine = work.wait?.reason === "slot" && (queued || state === "merging");
  const wait = inLine ? null : work.wait;
  const paused = wait !== null && !queued;
  const awaited = state === "held" ? work.held_by : work.waits_for;
  const [Icon, tone] = paused ? [Hourglass, "text-status-warning"] : STATES[state];
  const fixing = state === "running" && work.fixes > 0;
  const label = fixing ? t("board.fixing", { attempt: work.fixes }) : t(`board.states.${state}`);
  return (
    <span className={cx("flex flex-wrap items-center gap-x-2 gap-y-0.5", className)}>
      <span className={cx("mr-auto flex items-center gap-1.5 font-medium", tone)}>
        <Icon className={Icon === Loader ? "animate-spin" : undefined} />
        {paused ? t("wait.paused") : label}
      </span>
      <span className="flex items-center gap-2 text-ink-muted text-xs tabular-nums">
        <LineCounts added={work.added} removed={work.removed} />
        {work.cost !== null && <span>{format.cost(work.cost, work.cost_is_partial)}</span>}
      </span>
      {awaited.length > 0 && (
        <span className="w-full text-ink-muted tabular-nums">
          {t(state === "held" ? "board.heldBy" : "board.waitsFor", { tasks: numbered(awaited) })}
        </span>
      )}
      {wait && (
        <span className="wrap-anywhere w-full text-ink-muted tabular-nums">
          <WaitText wait={wait} />
        </span>
      )}
    </span>
  );
}
