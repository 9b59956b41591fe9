/** A goal's cards as one message: to edit and start, and from then on to follow. */

import {
  Circle,
  CircleAlert,
  CircleQuestionMark,
  Eye,
  GitBranch,
  GitMerge,
  Loader,
  type LucideIcon,
  Pencil,
  Terminal,
  Undo2,
  X,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import type { CardPlan, Goal, GoalCard, GoalDetail, GoalStep } from "@/bridge";
import { Button, IconButton } from "@/components/Button";
import { AreaField, Badge, Captioned, Field, Tick } from "@/components/Field";
import { Select } from "@/components/Select";
import { Loaded } from "@/features/shell/Failures";
import { cx } from "@/lib/cx";
import { inert, revealed } from "@/lib/inert";
import { showTask } from "@/state/board";
import { isCapped } from "@/state/caps";
import { attempt } from "@/state/controller";
import { useDraft } from "@/state/drafts";
import { useFormat } from "@/state/hooks";
import { useInboxItems } from "@/state/inbox";
import { discardGoal, stopGoal, useGoal, useTeammates } from "@/state/rooms";
import { useApp } from "@/state/store";
import { Assignee } from "./people";
import { StartGoal } from "./StartGoal";

const STEPS: Record<GoalStep, [LucideIcon, string]> = {
  waiting: [Circle, "text-ink-muted"],
  building: [Loader, "animate-spin text-ink-soft"],
  reviewing: [Eye, "text-ink-soft"],
  landing: [Loader, "animate-spin text-ink-soft"],
  landed: [GitMerge, "text-status-success"],
  failed: [CircleAlert, "text-status-danger"],
};
const ASKING = [CircleQuestionMark, "text-status-warning"] as const;
const numbered = (ids: string[]) => ids.map((id) => `#${id}`).join(" ");

function Facts({ plan }: { plan: CardPlan }) {
  const { t } = useTranslation();
  return (
    <>
      {plan.after.length > 0 && <span>{t("goal.after", { tasks: numbered(plan.after) })}</span>}
      {plan.assignee && <Assignee id={plan.assignee} />}
    </>
  );
}

type EditorProps = { plan: CardPlan; others: CardPlan[]; edit(change: Partial<CardPlan>): void };

function PlanEditor({ plan, others, edit }: EditorProps) {
  const { t } = useTranslation();
  const teammates = useTeammates().map(({ teammate }) => teammate);
  const wait = (id: string, on: boolean) =>
    edit({ after: on ? [...plan.after, id] : plan.after.filter((each) => each !== id) });
  return (
    <div className="mt-2 mb-1 space-y-2.5">
      <Field
        label={t("goal.cardTitle")}
        value={plan.title}
        onChange={({ target }) => edit({ title: target.value })}
      />
      <AreaField
        label={t("board.description")}
        rows={4}
        value={plan.description}
        onChange={({ target }) => edit({ description: target.value })}
      />
      <AreaField
        label={t("board.checks")}
        rows={2}
        className="font-mono text-xs"
        value={plan.checks.join("\n")}
        onChange={({ target }) => edit({ checks: target.value.split("\n") })}
      />
      <Captioned caption={t("goal.assignee")}>
        <Select
          name={t("goal.assignee")}
          value={plan.assignee ?? "builder"}
          choices={teammates
            .filter(({ id, archived }) => !archived || id === plan.assignee)
            .map(({ id, name }) => ({ value: id, label: name }))}
          onChange={(assignee) => edit({ assignee })}
        />
      </Captioned>
      {others.length > 0 && (
        <Captioned caption={t("goal.waitsFor")}>
          {others.map(({ task_id, title }) => (
            <Tick
              key={task_id}
              checked={plan.after.includes(task_id)}
              onChange={({ target }) => wait(task_id, target.checked)}
            >
              <span className="truncate">
                #{task_id} {inert(title)}
              </span>
            </Tick>
          ))}
        </Captioned>
      )}
    </div>
  );
}

function PlanRow(props: EditorProps & { dropped: boolean; drop(dropped: boolean): void }) {
  const { t } = useTranslation();
  const { plan, dropped, drop } = props;
  const [editing, setEditing] = useState(false);
  const id = plan.task_id;
  return (
    <li className="py-2 pr-2 pl-3">
      <div className="flex items-center gap-2">
        <span className="w-6 shrink-0 text-ink-muted text-xs tabular-nums">#{id}</span>
        <span className={cx("wrap-anywhere min-w-0 flex-1 font-medium", dropped && "line-through")}>
          {inert(plan.title)}
        </span>
        {!dropped && (
          <span className="flex items-center gap-2.5 text-ink-muted text-xs">
            <Facts plan={plan} />
          </span>
        )}
        <span className="flex">
          {!dropped && (
            <IconButton
              small
              icon={Pencil}
              label={t("goal.edit", { id })}
              aria-expanded={editing}
              onClick={() => setEditing(!editing)}
            />
          )}
          <IconButton
            small
            icon={dropped ? Undo2 : X}
            label={t(dropped ? "goal.keep" : "goal.drop", { id })}
            onClick={() => drop(!dropped)}
          />
        </span>
      </div>
      <div className={cx("pr-1 pl-8", dropped && "hidden")}>
        {editing ? (
          <PlanEditor {...props} />
        ) : (
          <div className="space-y-0.5 text-ink-muted text-xs">
            <p className="wrap-anywhere line-clamp-2">{inert(plan.description)}</p>
            {[...new Set(plan.checks)].filter(Boolean).map((check) => (
              <p key={check} className="wrap-anywhere flex gap-1.5 font-mono text-ink-soft">
                <Terminal aria-label={t("board.checks")} className="mt-0.5 text-ink-muted" />
                <span className="whitespace-pre-wrap">{revealed(check)}</span>
              </p>
            ))}
            {!plan.checks.some(Boolean) && (
              <p className="text-status-warning">{t("goal.noChecks")}</p>
            )}
          </div>
        )}
      </div>
    </li>
  );
}

type Edits = { changes: Record<string, Partial<CardPlan>>; dropped: string[] };

function Proposed({ detail }: { detail: GoalDetail }) {
  const { t } = useTranslation();
  const { id } = detail.goal;
  const draft = useDraft<Edits>(`goal/${id}/plans`, { changes: {}, dropped: [] });
  const { changes, dropped } = draft.fields;
  const plans = detail.plans
    .map((plan) => ({ ...plan, ...changes[plan.task_id] }))
    .map((plan) => ({ ...plan, after: plan.after.filter((each) => !dropped.includes(each)) }));
  const kept = plans.filter(({ task_id }) => !dropped.includes(task_id));
  return (
    <>
      <ol className="divide-y">
        {plans.map((plan) => {
          const key = plan.task_id;
          const rest = dropped.filter((each) => each !== key);
          return (
            <PlanRow
              key={key}
              plan={plan}
              others={kept.filter((other) => other !== plan)}
              dropped={dropped.includes(key)}
              drop={(on) => draft.edit({ dropped: on ? [...rest, key] : rest })}
              edit={(change) =>
                draft.edit({ changes: { ...changes, [key]: { ...changes[key], ...change } } })
              }
            />
          );
        })}
      </ol>
      {draft.edits && <p className="px-3 py-1.5 text-ink-muted text-xs">{t("goal.edited")}</p>}
      <StartGoal detail={detail} plans={kept}>
        <Button variant="ghost" onClick={() => attempt(discardGoal(id).then(draft.clear))}>
          {t("goal.discard")}
        </Button>
      </StartGoal>
    </>
  );
}

export function StepRow({ goal, card, plan }: { goal: Goal; card: GoalCard; plan?: CardPlan }) {
  const { t } = useTranslation();
  const hasFailed = card.step === "failed" && !isCapped(card.problem?.code);
  const isAtRest = goal.state !== "running" && card.step !== "landed" && !hasFailed;
  const machine = useApp(({ local }) => local.machine);
  const asks = useInboxItems().some(
    (item) => item.machine === machine && item.task_id === card.task_id && item.state === "asking",
  );
  const [Icon, tone] = asks ? ASKING : STEPS[isAtRest ? "waiting" : card.step];
  const step = asks ? "sidebar.state.waiting" : (`goal.steps.${card.step}` as const);
  const label = plan ? t(isAtRest ? "goal.notDone" : step) : t("goal.deleted");
  return (
    <li data-step={card.step}>
      <button
        type="button"
        disabled={!plan}
        onClick={() => showTask(card.task_id)}
        className="flex min-h-8 w-full items-center gap-2 px-3 text-left -outline-offset-2 enabled:hover:bg-paper-hover"
      >
        <Icon className={tone} />
        <span className="text-ink-muted text-xs tabular-nums">#{card.task_id}</span>
        <span className="min-w-0 flex-1 truncate">{inert(plan?.title ?? card.title)}</span>
        <span className="flex shrink-0 items-center gap-2.5 text-ink-muted text-xs">
          <span className="@max-md:hidden contents">{plan && <Facts plan={plan} />}</span>
          <span className="min-w-16 text-right">{label}</span>
        </span>
      </button>
    </li>
  );
}

export function GoalFrame(props: { title: string; badge: string; children?: ReactNode }) {
  return (
    <section
      aria-label={inert(props.title)}
      className="@container mt-0.5 divide-y overflow-hidden rounded-xl border bg-surface shadow-card"
    >
      <h3 className="flex items-center gap-2 px-3 py-2">
        <span className="wrap-anywhere min-w-0 flex-1 font-semibold">{inert(props.title)}</span>
        <Badge>{props.badge}</Badge>
      </h3>
      {props.children}
    </section>
  );
}

type FooterProps = {
  facts: Pick<Goal, "branch" | "cost" | "cost_is_partial" | "max_cost">;
  children?: ReactNode;
};

export function GoalFooter({
  facts: { branch, cost, cost_is_partial, max_cost },
  children,
}: FooterProps) {
  const { t } = useTranslation();
  const format = useFormat();
  const cap = format.cost(max_cost);
  return (
    <div className="flex min-h-9 flex-wrap items-center gap-x-3 gap-y-1 px-3 py-1.5 text-ink-muted text-xs">
      <span className="flex min-w-0 flex-1 basis-48 items-center gap-1.5">
        <GitBranch />
        <span title={branch} className="select-all truncate font-mono">
          {revealed(branch)}
        </span>
      </span>
      <span className="tabular-nums">
        {cost === null
          ? t("goal.capOnly", { cap })
          : t("goal.spent", { cost: format.cost(cost, cost_is_partial), cap })}
      </span>
      {children}
    </div>
  );
}

function Started({ detail: { goal, plans } }: { detail: GoalDetail }) {
  const { t } = useTranslation();
  return (
    <>
      <ol className="py-1">
        {goal.cards.map((card) => {
          const plan = plans.find(({ task_id }) => task_id === card.task_id);
          return <StepRow key={card.task_id} goal={goal} card={card} plan={plan} />;
        })}
      </ol>
      <GoalFooter facts={goal}>
        {goal.state === "running" && (
          <Button small onClick={() => attempt(stopGoal(goal.id))}>
            {t("goal.stop")}
          </Button>
        )}
      </GoalFooter>
    </>
  );
}

export function Proposal({ goalId }: { goalId: string }) {
  const { t } = useTranslation();
  return (
    <Loaded query={useGoal(goalId)}>
      {(detail) => (
        <GoalFrame title={detail.goal.title} badge={t(`goal.states.${detail.goal.state}`)}>
          {detail.goal.state === "proposed" && <Proposed detail={detail} />}
          {detail.goal.branch && <Started detail={detail} />}
        </GoalFrame>
      )}
    </Loaded>
  );
}
