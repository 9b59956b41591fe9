import { Hand, Hourglass } from "lucide-react";
import { useLayoutEffect } from "react";
import { useTranslation } from "react-i18next";
import type { Duty, InboxItem, RoomStatus } from "@/bridge";
import { Button } from "@/components/Button";
import { Spinner } from "@/components/Feedback";
import { PromptCard } from "@/features/prompts/OpenPrompt";
import { WaitText } from "@/features/shell/Waits";
import { clock } from "@/lib/format";
import { useNow } from "@/lib/hooks";
import { attempt, dismissToast } from "@/state/controller";
import { isOpen, useInboxItems } from "@/state/inbox";
import { openWork, stopRoom, useTeammate } from "@/state/rooms";
import { useApp } from "@/state/store";
import { Assignee, dutyText } from "./people";

const SHOWN_DUTIES = 2;

const itemOf = (items: InboxItem[], { session_id }: Duty) =>
  items.find((item) => isOpen(item) && session_id && item.session_id === session_id);

function DutyItem({ duty, now }: { duty: Duty; now: number }) {
  const { t } = useTranslation();
  const { session_id } = duty;
  const name = useTeammate(duty.teammate_id)?.name;
  const { state, wait } = itemOf(useInboxItems(), duty) ?? {};
  const doing = state === "asking" ? t("sidebar.state.waiting") : dutyText(t, duty);
  const Held = state === "asking" ? Hand : wait && Hourglass;
  return (
    <button
      type="button"
      disabled={!session_id}
      onClick={() => session_id && attempt(openWork(session_id))}
      className="flex min-w-0 items-center gap-1.5 rounded enabled:hover:text-ink"
    >
      {Held ? <Held className="text-status-warning" /> : <Spinner />}
      <span className="font-medium text-ink-soft">{name}</span>
      <span className="truncate">{wait ? <WaitText wait={wait} /> : doing}</span>
      <span className="tabular-nums">{clock(now - duty.since)}</span>
    </button>
  );
}

/** Always as high, so that the thread does not move when work begins or ends. */
export function WorkingLine({ status: { room, duties, busy } }: { status: RoomStatus }) {
  const { t } = useTranslation();
  const active = duties.filter(({ queued }) => !queued);
  const now = useNow(active.length > 0);
  const answering = active.some(({ kind }) => kind === "answer");
  const others = duties.length - Math.min(active.length, SHOWN_DUTIES);
  return (
    <div
      data-working={busy || undefined}
      className="flex h-6 shrink-0 items-center gap-4 whitespace-nowrap pl-1.5 text-ink-muted text-xs"
    >
      {active.slice(0, SHOWN_DUTIES).map((duty) => (
        <DutyItem key={`${duty.teammate_id} ${duty.task_id}`} duty={duty} now={now} />
      ))}
      {others > 0 && <span>{t("rooms.moreDuties", { n: others })}</span>}
      {room.paused && duties.length === 0 && (
        <span className="truncate">{t("rooms.pausedHint")}</span>
      )}
      {busy && (
        <Button
          small
          variant="ghost"
          className="ml-auto"
          onClick={() => attempt(stopRoom(room.id, !answering))}
        >
          {t(answering ? "composer.stop" : "goal.stop")}
        </Button>
      )}
    </div>
  );
}

/** The oldest question of the room's work. No toast repeats it, or those that come next. */
export function RoomPrompt({ duties }: { duties: Duty[] }) {
  const { t } = useTranslation();
  const items = useInboxItems();
  const toasts = useApp(({ local }) => local.toasts);
  useLayoutEffect(() => {
    for (const { id } of toasts)
      if (duties.some((duty) => duty.session_id === id)) dismissToast(id);
  }, [toasts, duties]);
  const duty = duties.find((each) => itemOf(items, each)?.prompts[0]);
  const prompt = duty && itemOf(items, duty)?.prompts[0];
  if (!duty?.session_id || !prompt) return null;
  return (
    <>
      <p className="flex gap-2 px-1 text-ink-muted text-xs">
        <Assignee id={duty.teammate_id} />
        {dutyText(t, duty)}
      </p>
      <PromptCard key={prompt.id} sessionId={duty.session_id} prompt={prompt} position={0} />
    </>
  );
}
