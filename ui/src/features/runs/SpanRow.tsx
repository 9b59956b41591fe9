import { ArrowUpRight, ChevronRight, DatabaseZap, ShieldCheck, ShieldX } from "lucide-react";
import { memo } from "react";
import { useTranslation } from "react-i18next";
import type { Span } from "@/bridge";
import { Badge } from "@/components/Field";
import { cx } from "@/lib/cx";
import { useFormat } from "@/state/hooks";
import { atLeast } from "@/state/runs/format";
import { durationOf, type Row } from "@/state/runs/waterfall";
import { Mark, Status } from "./marks";
import { styleOf } from "./spanStyle";

export const COLUMNS = "grid grid-cols-[minmax(0,1fr)_minmax(0,0.9fr)_58px] gap-x-3 pr-2 pl-3";

export type Scale = { start: number; length: number; now: number; ticks: number[] };

export const percent = (part: number, whole: number) =>
  `${Math.min(100, Math.max(0, (part / whole) * 100))}%`;

function Bar({ span, colour, scale }: { span: Span; colour: string; scale: Scale }) {
  const ms = durationOf(span, scale.now);
  const waited = span.first_token_ms ?? Number(span.attributes.approval_wait_ms ?? 0);
  const fill = span.status === "failed" ? "bg-status-danger" : colour;
  return (
    <span className="relative h-full">
      {scale.ticks.map((at) => (
        <span
          key={at}
          className="absolute inset-y-0 border-l"
          style={{ left: percent(at, scale.length) }}
        />
      ))}
      <span
        className="absolute inset-y-2.25 flex min-w-0.75 overflow-hidden rounded-xs"
        style={{
          left: percent(span.started_at - scale.start, scale.length),
          width: percent(ms, scale.length),
        }}
      >
        <span className={`${fill} opacity-45`} style={{ width: percent(waited, ms || 1) }} />
        <span className={`${fill} min-w-0.5 flex-1`} />
      </span>
    </span>
  );
}

const PERMISSION_COLOURS = {
  allowed: "text-ink-muted",
  approved: "text-status-success",
  denied: "text-status-danger",
  refused: "text-status-danger",
};

function Marks({ span: { permission, missed_cache, status } }: { span: Span }) {
  const { t } = useTranslation();
  const stopped = permission === "denied" || permission === "refused";
  return (
    <>
      {permission && (
        <Mark
          icon={stopped ? ShieldX : ShieldCheck}
          label={t(`runs.permission.${permission}`)}
          colour={PERMISSION_COLOURS[permission]}
        />
      )}
      {missed_cache && (
        <Mark icon={DatabaseZap} label={t("runs.miss.title")} colour="text-status-warning" />
      )}
      {status !== "completed" && !stopped && <Status iconOnly status={status} />}
    </>
  );
}

type Props = {
  row: Row;
  scale: Scale;
  selected: boolean;
  onSelect(spanId: string): void;
  onFold(spanId: string): void;
  onChild(spanId: string, runId: string): void;
};

/** The tree around it has the keyboard, so its buttons are no tab stops. */
export const SpanRow = memo(function SpanRow(props: Props) {
  const { row, scale, selected, onSelect, onFold, onChild } = props;
  const { t } = useTranslation();
  const format = useFormat();
  const { span, open } = row;
  const { icon: Icon, colour, name, subject } = styleOf(span, t);
  const child = span.child_run_id;
  return (
    // biome-ignore lint/a11y/useFocusableInteractive: the tree points here with aria-activedescendant.
    <div
      id={`span-${span.id}`}
      role="treeitem"
      aria-level={row.parent ? 2 : 1}
      aria-selected={selected}
      aria-expanded={row.children > 0 ? open : undefined}
      onMouseDown={() => onSelect(span.id)}
      className={cx(
        COLUMNS,
        "h-7 select-none items-center -outline-offset-2 outline-clay",
        selected ? "bg-clay-soft group-focus-visible/tree:outline-2" : "hover:bg-paper-sunken",
      )}
    >
      <span className={cx("flex min-w-0 items-center gap-1.5", row.parent && "pl-4")}>
        {row.children > 0 ? (
          <button
            type="button"
            tabIndex={-1}
            aria-label={t(open ? "runs.fold" : "runs.unfold")}
            onClick={() => onFold(span.id)}
            className="-mr-1.5 grid size-6 shrink-0 place-items-center text-ink-muted hover:text-ink"
          >
            <ChevronRight className={cx("size-3", open && "rotate-90")} />
          </button>
        ) : (
          <span className="w-4.5 shrink-0" />
        )}
        <Icon className="text-ink-muted" />
        <span className="truncate">{name}</span>
        {!open && <Badge>+{row.children}</Badge>}
        {row.orphan && <Badge>{t("runs.orphan")}</Badge>}
        <span className="flex-1 truncate font-mono text-ink-muted text-xs">{subject}</span>
        <Marks span={span} />
        {child && (
          <button
            type="button"
            tabIndex={-1}
            aria-label={t("runs.openChild")}
            title={t("runs.openChild")}
            onClick={() => onChild(span.id, child)}
            className="-mx-1.25 grid size-6 shrink-0 place-items-center rounded-md text-ink-soft hover:bg-paper-hover"
          >
            <ArrowUpRight />
          </button>
        )}
      </span>
      <Bar span={span} colour={colour} scale={scale} />
      <span className="whitespace-nowrap text-right text-ink-muted text-xs tabular-nums">
        {atLeast(span) + format.duration(durationOf(span, scale.now))}
      </span>
    </div>
  );
});
