import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, Hourglass, MessageSquare, Users, X } from "lucide-react";
import { useCallback, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Run, RunDetail } from "@/bridge";
import { Button, CopyButton } from "@/components/Button";
import { Modal, ModalTitle } from "@/components/Dialog";
import { Empty, Loading } from "@/components/Feedback";
import { FailureNotice, QueryFailure } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { attempt, openSessionAt, revealSession } from "@/state/controller";
import { query } from "@/state/queries";
import { atLeast, useRunFormat } from "@/state/runs/format";
import { useForgetRunsOnClose, useRun } from "@/state/runs/hooks";
import { durationOf } from "@/state/runs/waterfall";
import { Facts } from "./Facts";
import { RunBadges, Status } from "./marks";
import { SpanPanel } from "./SpanPanel";
import { Waterfall } from "./Waterfall";

/** A run that was opened, and the span that was chosen in it. */
type RunRoute = { runId: string; spanId?: string };

/** Leads to the run's session, and for a sub-agent's to its lead as well. */
function SessionLinks({ run }: { run: Run }) {
  const { t } = useTranslation();
  const lead = useQuery({
    ...query("session.snapshot", { session_id: run.lead_id ?? "" }),
    enabled: run.lead_id !== null,
  }).data?.session;
  return (
    <div className="flex flex-wrap gap-1.5">
      <Button
        small
        icon={MessageSquare}
        onClick={() => attempt(openSessionAt(run.session_id, run.position))}
      >
        {t("runs.openSession")}
      </Button>
      {lead && (
        <Button small icon={Users} onClick={() => attempt(revealSession(lead))}>
          <span className="max-w-80 truncate">{t("runs.lead", { title: inert(lead.title) })}</span>
        </Button>
      )}
    </div>
  );
}

function Summary({ detail: { run, completeness }, now }: { detail: RunDetail; now: number }) {
  const { t } = useTranslation();
  const format = useRunFormat();
  const calls = (count: number) => run.kind === "turn" && count > 0 && format.count(count);
  const { recorded, expected } = completeness ?? { recorded: 0, expected: 0 };
  const whole = run.status === "running" ? t("runs.recording") : t("runs.complete");
  const incomplete = <span className="text-status-warning">{t("runs.incomplete")}</span>;
  const lacking = run.status !== "running" && recorded < expected;
  return (
    <div className="shrink-0 space-y-3 border-b px-5 py-3">
      <Facts
        facts={[
          [t("runs.fact.status"), <Status key="status" status={run.status} />],
          [t("runs.fact.started"), format.instant(run.started_at)],
          [t("runs.fact.time"), atLeast(run) + format.duration(durationOf(run, now))],
          [t("runs.fact.modelCalls"), calls(run.model_calls)],
          [t("runs.fact.toolCalls"), calls(run.tool_calls)],
          [t("runs.fact.tokens"), run.tokens > 0 && format.count(run.tokens)],
          [t("runs.fact.cost"), format.smallCost(run)],
          [
            t("runs.fact.completeness"),
            completeness && (lacking ? incomplete : whole),
            expected > 0 && t("runs.recorded", { recorded, count: expected }),
          ],
        ]}
      />
      <FailureNotice failure={run.problem} />
      <SessionLinks run={run} />
    </div>
  );
}

type ViewProps = RunRoute & {
  onSelect(spanId: string): void;
  onChild(spanId: string, runId: string): void;
  onBack?(): void;
  onClose(): void;
};

function Spans({ detail, now, ...props }: ViewProps & { detail: RunDetail; now: number }) {
  const { t } = useTranslation();
  const { run, spans, more } = detail;
  // Kept, so that the selection stays put if the run fails while it is being read.
  const [openedFailed] = useState(run.status === "failed");
  const cause = openedFailed && !more ? spans.findLast((span) => span.status === "failed") : null;
  const selected = spans.find((span) => span.id === (props.spanId ?? cause?.id)) ?? spans[0];
  if (!selected) return <Empty icon={Hourglass} title={t("runs.noSpans")} />;
  return (
    <div className="grid min-h-0 flex-1 grid-cols-1 grid-rows-[2fr_3fr] min-[900px]:grid-cols-[minmax(0,1fr)_clamp(360px,40%,520px)] min-[900px]:grid-rows-1">
      <Waterfall
        detail={detail}
        now={now}
        selected={selected}
        onSelect={props.onSelect}
        onChild={props.onChild}
      />
      <SpanPanel
        key={selected.id}
        detail={detail}
        span={selected}
        now={now}
        onChild={props.onChild}
      />
    </div>
  );
}

function RunView(props: ViewProps) {
  const { t } = useTranslation();
  const run = useRun(props.runId);
  const { data, error: failure } = run;
  // A running run is loaded, and so drawn, again each second.
  const now = data?.run.ended_at ?? Date.now();
  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 border-b pr-2 pl-5">
        {props.onBack && (
          <Button variant="ghost" icon={ArrowLeft} className="-ml-3" onClick={props.onBack}>
            {t("agents.back")}
          </Button>
        )}
        <ModalTitle className="truncate font-semibold text-base">
          {inert(data?.run.title ?? "") || t("settings.runs.title")}
        </ModalTitle>
        {data && <RunBadges run={data.run} />}
        <span className="ml-auto flex shrink-0 items-center gap-1.5 pl-3 text-ink-muted text-xs">
          {t("runs.traceId")}
          <span title={props.runId} className="font-mono">
            {props.runId.slice(0, 8)}
          </span>
          <CopyButton text={props.runId} />
        </span>
        <Button variant="ghost" icon={X} aria-label={t("common.close")} onClick={props.onClose} />
      </div>
      {failure && (
        <div className="px-5 pt-3">
          <QueryFailure query={run} />
        </div>
      )}
      {!data && !failure && <Loading />}
      {data && <Summary detail={data} now={now} />}
      {data && <Spans {...props} detail={data} now={now} />}
    </>
  );
}

export function RunDrawer({ runId, onClose }: { runId: string; onClose(): void }) {
  const [route, setRoute] = useState<RunRoute & { lead?: RunRoute }>({ runId });
  const { lead } = route;
  useForgetRunsOnClose();
  const select = useCallback((spanId: string) => setRoute((at) => ({ ...at, spanId })), []);
  const openChild = useCallback(
    (spanId: string, child: string) =>
      setRoute((at) => ({ runId: child, lead: { ...at, spanId } })),
    [],
  );
  return (
    <Modal
      onClose={onClose}
      className="inset-y-0 right-0 w-300 max-w-[94vw] animate-slide border-l bg-paper shadow-float"
    >
      <RunView
        key={route.runId}
        runId={route.runId}
        spanId={route.spanId}
        onSelect={select}
        onChild={openChild}
        onBack={lead && (() => setRoute(lead))}
        onClose={onClose}
      />
    </Modal>
  );
}
