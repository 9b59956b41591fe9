import { ArrowUpRight, ListChecks, MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Problem, RunDetail, Span } from "@/bridge";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Feedback";
import { CODE_TEXT } from "@/components/Output";
import { FailureText } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { attempt, openMessage } from "@/state/controller";
import { atLeast, useRunFormat } from "@/state/runs/format";
import { durationOf } from "@/state/runs/waterfall";
import { Attributes } from "./Attributes";
import { CacheMissNote } from "./CacheMissNote";
import { Facts } from "./Facts";
import { Status } from "./marks";
import { Payloads } from "./Payloads";
import { isPlan, styleOf } from "./spanStyle";
import { TokenBar } from "./TokenBar";

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div>
      <h4 className="mb-1.5 font-medium">{title}</h4>
      {children}
    </div>
  );
}

function SpanError({ problem }: { problem: Problem }) {
  // The detail is already in the sentence.
  const fields = Object.entries({ code: problem.code, ...problem.params }).filter(
    ([name]) => name !== "detail",
  );
  return (
    <Notice tone="danger">
      <p className="whitespace-pre-wrap">
        <FailureText failure={problem} />
      </p>
      <dl className={`${CODE_TEXT} mt-1.5 text-ink-soft`}>
        {fields.map(([name, value]) => (
          <div key={name} className="flex gap-2">
            <dt className="shrink-0">{name}:</dt>
            <dd>{inert(String(value))}</dd>
          </div>
        ))}
      </dl>
    </Notice>
  );
}

type Props = {
  detail: RunDetail;
  span: Span;
  now: number;
  onChild(spanId: string, runId: string): void;
};

export function SpanPanel({ detail: { run, spans }, span, now, onChild }: Props) {
  const { t } = useTranslation();
  const format = useRunFormat();
  const { icon: Icon, name } = styleOf(span, t);
  const { target_id: target, child_run_id: child, first_token_ms: firstToken } = span;
  // A tool call is in the message that asked for it.
  const asker = span.kind === "tool" ? spans.find(({ id }) => id === span.parent_id) : undefined;
  const position = asker?.position ?? span.position;
  const jump =
    target && position !== null
      ? () => attempt(openMessage(run.session_id, target, position))
      : undefined;
  const toPlan = isPlan(span) && span.status === "completed";
  return (
    <section
      aria-label={t("runs.span")}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard.
      tabIndex={0}
      className="min-h-0 space-y-4 overflow-y-auto border-t bg-surface px-5 pt-3.5 pb-6 -outline-offset-2 min-[900px]:border-t-0 min-[900px]:border-l"
    >
      <div className="flex min-h-6 flex-wrap items-center gap-2">
        <Icon className="text-ink-muted" />
        <h3 className="wrap-anywhere mr-auto font-semibold text-base">{name}</h3>
        {child && (
          <Button small icon={ArrowUpRight} onClick={() => onChild(span.id, child)}>
            {t("runs.openChild")}
          </Button>
        )}
        {jump && (
          <Button small icon={toPlan ? ListChecks : MessageSquare} onClick={jump}>
            {t(toPlan ? "runs.openPlan" : "runs.openMessage")}
          </Button>
        )}
      </div>
      <Facts
        facts={[
          [t("runs.fact.status"), <Status key="status" status={span.status} />],
          [t("runs.fact.time"), atLeast(span) + format.duration(durationOf(span, now))],
          [
            t("runs.fact.number"),
            span.number && t("runs.numberOf", { n: span.number, total: run.model_calls }),
          ],
          [t("runs.fact.firstToken"), firstToken !== null && format.duration(firstToken)],
          [t("runs.fact.cost"), format.smallCost(span)],
          [t("runs.fact.permission"), span.permission && t(`runs.permission.${span.permission}`)],
        ]}
      />
      {span.problem && <SpanError problem={span.problem} />}
      {span.missed_cache && <CacheMissNote runId={run.id} spanId={span.id} />}
      {span.usage && (
        <Part title={t("runs.fact.tokens")}>
          <TokenBar usage={span.usage} />
        </Part>
      )}
      {Object.keys(span.attributes).length > 0 && (
        <Part title={t("runs.attributes")}>
          <Attributes span={span} />
        </Part>
      )}
      <Part title={t("runs.payload.title")}>
        {span.kind === "model" ? (
          <Payloads runId={run.id} span={span} onResponse={span.parent_id ? undefined : jump} />
        ) : (
          <p className="text-ink-muted">
            {t(`runs.elsewhere.${toPlan ? "plan" : span.kind === "hook" ? "tool" : span.kind}`)}
          </p>
        )}
      </Part>
    </section>
  );
}
