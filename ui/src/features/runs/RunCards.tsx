import type { RefObject } from "react";
import { useTranslation } from "react-i18next";
import type { Run } from "@/bridge";
import { VirtualList } from "@/components/VirtualList";
import { inert } from "@/lib/inert";
import { bareModel } from "@/lib/models";
import { useProjectOfSession } from "@/state/hooks";
import { atLeast, useRunFormat } from "@/state/runs/format";
import type { RunList } from "@/state/runs/loads";
import { durationOf } from "@/state/runs/waterfall";
import { RunBadges, Status } from "./marks";

function Metric({ text, share, colour }: { text: string; share: number; colour: string }) {
  return (
    <span className="@3xl:w-32 w-21 shrink-0 text-ink-soft tabular-nums">
      {share > 0 && (
        <>
          <span className="block truncate">{text}</span>
          <span className="block h-0.75 rounded-full bg-paper-hover">
            <span
              className={`block h-full min-w-1 rounded-full ${colour}`}
              style={{ width: `${share * 100}%` }}
            />
          </span>
        </>
      )}
    </span>
  );
}

type CardProps = { run: Run; now: number; most: { ms: number; tokens: number }; onOpen(): void };

function Card({ run, now, most, onOpen }: CardProps) {
  const { t } = useTranslation();
  const format = useRunFormat();
  const ms = durationOf(run, now);
  const project = useProjectOfSession(run.lead_id ?? run.session_id, run.project);
  const isTitle = run.prompt.startsWith(run.title.replace(/…$/, ""));
  const counted = run.kind === "turn";
  const details = [
    project,
    run.kind !== "rewind" && bareModel(run.model),
    counted && run.model_calls > 0 && t("runs.modelCalls", { count: run.model_calls }),
    counted && run.tool_calls > 0 && t("runs.toolCalls", { count: run.tool_calls }),
    format.smallCost(run),
  ];
  return (
    <button
      type="button"
      onClick={onOpen}
      className="block w-full space-y-1 rounded-lg border bg-surface px-3.5 py-2.5 text-left -outline-offset-1 hover:border-line-strong hover:shadow-card"
    >
      <span className="flex items-center gap-2">
        <span className="truncate font-medium">{inert(run.title) || t("sidebar.newSession")}</span>
        <RunBadges run={run} />
        <span className="flex-1 truncate text-ink-soft text-xs">
          {run.origin ? t(`event.origin.${run.origin}`) : !isTitle && inert(run.prompt)}
        </span>
        <time
          dateTime={new Date(run.started_at).toISOString()}
          title={format.instant(run.started_at)}
          className="shrink-0 text-ink-muted text-xs tabular-nums"
        >
          {format.ago(now - run.started_at)}
        </time>
      </span>
      <span className="flex @max-2xl:flex-wrap items-start gap-x-3 gap-y-1 text-xs @max-2xl:*:first:mr-auto">
        <Status status={run.status} />
        <span
          title={inert(run.project)}
          className="wrap-anywhere @max-2xl:order-last min-w-0 flex-1 @max-2xl:basis-full text-ink-muted"
        >
          {inert(details.filter(Boolean).join(" · "))}
        </span>
        <Metric
          text={atLeast(run) + format.duration(ms)}
          share={ms / most.ms}
          colour="bg-trace-1"
        />
        <Metric
          text={t("agents.tokens", { tokens: format.tokens(run.tokens) })}
          share={run.tokens / most.tokens}
          colour="bg-trace-2"
        />
      </span>
    </button>
  );
}

type Props = {
  list: RunList;
  now: number;
  scroller: RefObject<HTMLElement | null>;
  onOpen(runId: string): void;
};

export function RunCards({ list: { runs, filter }, now, scroller, onOpen }: Props) {
  const { t } = useTranslation();
  const format = useRunFormat();
  const most = {
    ms: runs.reduce((longest, run) => Math.max(longest, durationOf(run, now)), 1),
    tokens: runs.reduce((largest, run) => Math.max(largest, run.tokens), 1),
  };
  const named = {
    [format.day(filter.day_start)]: t("runs.today"),
    [format.day(filter.day_start - 1)]: t("runs.yesterday"),
  };
  return (
    <VirtualList scrollRef={scroller} data={runs}>
      {(run, index) => {
        const [day, above] = [format.day(run.started_at), runs[index - 1]];
        return (
          <div key={run.id} className="pt-1.5">
            {!(above && format.day(above.started_at) === day) && (
              <h3 className="pt-3 pb-2 font-medium text-ink-muted text-xs">{named[day] ?? day}</h3>
            )}
            <Card run={run} now={now} most={most} onOpen={() => onOpen(run.id)} />
          </div>
        );
      }}
    </VirtualList>
  );
}
