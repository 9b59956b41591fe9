import { useDraggable } from "@dnd-kit/core";
import { CornerDownRight, Repeat, TriangleAlert } from "lucide-react";
import { memo, useEffect, useRef } from "react";
import { useTranslation } from "react-i18next";
import type { Card } from "@/bridge";
import { Badge } from "@/components/Field";
import { numbered, PriorityMark, WorkStatus } from "@/features/cards/marks";
import { Assignee } from "@/features/rooms/people";
import { cx } from "@/lib/cx";
import { inert } from "@/lib/inert";
import { setView, showTask, useAwaited, useBoard } from "@/state/board";
import { useFormat } from "@/state/hooks";
import { useApp } from "@/state/store";

const SHOWN_LABELS = 3;
export const CARD = "block w-full rounded-lg border bg-surface px-2.5 py-2 text-left";
export const KEYS_HINT_ID = "board-keys";

export const CardFace = memo(function CardFace({ card }: { card: Card }) {
  const { t } = useTranslation();
  const { work, labels } = card;
  const format = useFormat();
  const awaited = useAwaited(card);
  const after = work ? awaited : card.after;
  const others = work?.collisions ?? [];
  return (
    <>
      <span className="wrap-anywhere line-clamp-3 font-medium">{inert(card.title)}</span>
      <span className="mt-1 flex flex-wrap items-center gap-x-1.5 gap-y-1 text-ink-muted text-xs">
        <span className="tabular-nums">#{card.id}</span>
        {card.priority && <PriorityMark priority={card.priority} />}
        {labels.slice(0, SHOWN_LABELS).map((label) => (
          <Badge key={label}>
            <span className="block max-w-28 truncate">{inert(label)}</span>
          </Badge>
        ))}
        {labels.length > SHOWN_LABELS && <span>+{labels.length - SHOWN_LABELS}</span>}
        {card.assignee && (
          <span className="ml-auto flex min-w-0">
            <Assignee id={card.assignee} />
          </span>
        )}
      </span>
      {after.length > 0 && (
        <span className="mt-1 flex gap-1.5 text-ink-muted text-xs tabular-nums">
          <CornerDownRight className="mt-0.5" />
          {t("board.comesAfter", { tasks: numbered(after) })}
        </span>
      )}
      {card.next_run !== null && (
        <span title={t("board.nextRun")} className="mt-1 flex gap-1.5 text-ink-muted text-xs">
          <Repeat className="mt-0.5" />
          <span className="sr-only">{t("board.nextRun")}</span>
          {format.instant(card.next_run)}
        </span>
      )}
      {work && <WorkStatus work={work} className="mt-2 border-t pt-1.5 text-xs" />}
      {others.length > 0 && (
        <span className="mt-1 flex gap-1.5 text-status-warning text-xs">
          <TriangleAlert className="mt-0.5" />
          {t("board.collides", { tasks: numbered(others) })}
        </span>
      )}
    </>
  );
});

export function DropLine({ className }: { className: string }) {
  return <div className={cx("absolute inset-x-2 h-0.5 rounded-full bg-clay", className)} />;
}

export const TaskCard = memo(function TaskCard({ card }: { card: Card }) {
  const { id } = card;
  const { listeners, setNodeRef, isDragging } = useDraggable({ id });
  const open = useApp(({ local }) => local.board.openTaskId === id);
  const isTarget = useBoard(({ view }) => view.drop?.before === id);
  const focusing = useBoard(({ view }) => view.focusing === id);
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!focusing) return;
    // The list keeps a new row hidden, and so unfocusable, until it has measured it.
    let frame = requestAnimationFrame(function focus() {
      button.current?.focus();
      if (document.activeElement === button.current) setView({ focusing: null });
      else frame = requestAnimationFrame(focus);
    });
    return () => cancelAnimationFrame(frame);
  }, [focusing]);
  return (
    <div ref={setNodeRef} data-card={id} className="relative px-1.5 py-0.75">
      {isTarget && <DropLine className="-top-px" />}
      <button
        ref={button}
        type="button"
        aria-current={open || undefined}
        aria-describedby={KEYS_HINT_ID}
        onClick={() => showTask(id)}
        className={cx(
          CARD,
          "shadow-card -outline-offset-1",
          open ? "border-clay" : "hover:border-line-strong",
          isDragging && "opacity-40",
        )}
        {...listeners}
      >
        <CardFace card={card} />
      </button>
    </div>
  );
});
