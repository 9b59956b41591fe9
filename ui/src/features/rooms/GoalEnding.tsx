import { BadgeCheck, CirclePause, GitPullRequestArrow } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { GoalDetail, GoalReport } from "@/bridge";
import { Button } from "@/components/Button";
import { FailureNotice, Loaded } from "@/features/shell/Failures";
import { useAction } from "@/state/hooks";
import { reviewGoal, useGoal } from "@/state/rooms";
import { useCard } from "./CardChip";
import { GoalFooter, GoalFrame, StepRow } from "./Proposal";
import { StartGoal } from "./StartGoal";

function Report({ detail, report }: { detail: GoalDetail; report: GoalReport }) {
  const { t } = useTranslation();
  const { busy, failure, run } = useAction();
  const { goal, plans } = detail;
  const { state, landed, left } = report;
  const isMerged = useCard(goal.task_id ?? "")?.work?.state === "merged";
  // One that the goal has gone on from is only history.
  const stands = goal.state === state && goal.cost === report.cost;
  const counts = { landed: landed.length, total: landed.length + left.length };
  const unreviewed = goal.cards
    .filter((card) => landed.includes(card.task_id) && card.rounds > 0 && !card.approved)
    .map(({ task_id }) => `#${task_id}`);
  const sentences = [
    t("goal.landedCount", counts),
    stands && landed.length > 0 && t(goal.verified ? "goal.verified" : "goal.unverified"),
    (state === "capped" || state === "stopped") && t(`goal.why.${state}`),
  ];
  return (
    <GoalFrame
      title={goal.title}
      badge={isMerged ? t("board.states.merged") : t(`goal.states.${state}`)}
    >
      <div className="space-y-2 px-3 py-2">
        <p>{sentences.filter(Boolean).join(" ").replaceAll("。 ", "。")}</p>
        {unreviewed.length > 0 && (
          <p className="text-status-warning">
            {t("goal.unreviewed", { tasks: unreviewed.join(" ") })}
          </p>
        )}
        <FailureNotice failure={failure} />
      </div>
      {stands && left.length > 0 && (
        <ol className="py-1">
          {goal.cards
            .filter(({ task_id }) => left.includes(task_id))
            .map((card) => {
              const plan = plans.find(({ task_id }) => task_id === card.task_id);
              return <StepRow key={card.task_id} goal={goal} card={card} plan={plan} />;
            })}
        </ol>
      )}
      <GoalFooter facts={report}>
        {stands && landed.length > 0 && !isMerged && (
          <Button
            variant={state === "done" ? "primary" : "secondary"}
            icon={GitPullRequestArrow}
            className="text-sm"
            disabled={busy}
            onClick={() => run(() => reviewGoal(goal.id))}
          >
            {t("goal.review")}
          </Button>
        )}
      </GoalFooter>
      {stands && state !== "done" && <StartGoal detail={detail} plans={null} />}
    </GoalFrame>
  );
}

/** How a goal stood when its work ended, and what can be done with it. */
export function GoalEnding({ goalId, report }: { goalId: string; report: GoalReport }) {
  const isDone = report.state === "done";
  const Icon = isDone ? BadgeCheck : CirclePause;
  return (
    <div className="flex gap-2.5 py-2">
      <span className="grid h-10 w-7 shrink-0 place-items-center">
        <Icon className={isDone ? "size-4! text-status-success" : "size-4! text-status-warning"} />
      </span>
      <div className="min-w-0 flex-1">
        <Loaded query={useGoal(goalId)}>
          {(detail) => <Report detail={detail} report={report} />}
        </Loaded>
      </div>
    </div>
  );
}
