/** How a teammate looks, and what it is at, the same wherever that shows. */

import type { TFunction } from "i18next";
import { User } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Colour, Duty, Room, Teammate, TeammateStatus } from "@/bridge";
import { FailureText } from "@/features/shell/Failures";
import { cx } from "@/lib/cx";
import { inert } from "@/lib/inert";
import { useInboxItems } from "@/state/inbox";
import { useTeammate } from "@/state/rooms";

export const COLOURS: Record<Colour, string> = {
  blue: "bg-trace-2/25 ring-trace-2/60",
  green: "bg-trace-7/25 ring-trace-7/60",
  purple: "bg-trace-3/25 ring-trace-3/60",
  pink: "bg-trace-4/25 ring-trace-4/60",
  gold: "bg-trace-5/25 ring-trace-5/60",
  teal: "bg-trace-6/25 ring-trace-6/60",
  brown: "bg-trace-8/25 ring-trace-8/60",
  grey: "bg-trace-1/25 ring-trace-1/60",
};
const FIRST = ["lead", "builder", "reviewer"] as const;

/** With no teammate, the user's. */
export function Avatar({ teammate, small }: { teammate?: Teammate; small?: boolean }) {
  return (
    <span
      aria-hidden
      className={cx(
        "inline-grid shrink-0 select-none place-items-center font-semibold text-ink uppercase leading-none ring-1 ring-inset",
        small ? "size-4 rounded text-[10px]" : "size-7 rounded-lg text-xs",
        teammate ? COLOURS[teammate.colour] : "bg-paper-hover ring-line-strong",
      )}
    >
      {teammate ? [...teammate.name][0] : <User />}
    </span>
  );
}

export function Assignee({ id }: { id: string }) {
  const teammate = useTeammate(id);
  return (
    teammate && (
      <span className="inline-flex min-w-0 items-center gap-1">
        <Avatar small teammate={teammate} />
        <span className="truncate">{teammate.name}</span>
      </span>
    )
  );
}

export function roleOf(t: TFunction, { id, role }: Pick<Teammate, "id" | "role">): string {
  const first = FIRST.find((each) => each === id);
  return inert(role) || (first ? t(`teammates.roles.${first}`) : "");
}

export function useRoomName(room: Room | undefined): string {
  const { t } = useTranslation();
  const partner = useTeammate(room?.lead);
  if (room?.kind === "direct") return partner?.name ?? "";
  return inert(room?.name ?? "") || t("rooms.main");
}

/** Those of the duties that wait for the user's answer. */
export function useAsking(duties: Duty[]): Duty[] {
  const asking = useInboxItems().filter(({ state }) => state === "asking");
  return duties.filter(({ session_id: id }) => id && asking.some((item) => item.session_id === id));
}

export function dutyText(t: TFunction, { kind, task_id, queued }: Duty): string {
  return t(`rooms.duty.${queued ? "queued" : kind}`, { id: task_id });
}

export function TeammateState({ status }: { status: TeammateStatus }) {
  const { t } = useTranslation();
  const { teammate, duties, problem } = status;
  const asks = useAsking(duties).length > 0;
  if (teammate.archived) return <span>{t("teammates.archived")}</span>;
  if (asks) return <span className="text-status-warning">{t("sidebar.state.waiting")}</span>;
  if (duties.length > 0) {
    const [first, ...others] = duties.toSorted((a, b) => Number(a.queued) - Number(b.queued));
    return (
      <span className="text-ink-soft">
        {first && dutyText(t, first)}
        {others.length > 0 && ` +${others.length}`}
      </span>
    );
  }
  if (!problem) return <span>{t("teammates.idle")}</span>;
  return (
    <span className="wrap-anywhere line-clamp-3 text-status-danger">
      {t("teammates.failed")} <FailureText failure={problem} />
    </span>
  );
}
