import { FileDiff, GitMerge, Hand, Play, Square } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { TaskDetail } from "@/bridge";
import { Button } from "@/components/Button";
import { Tick } from "@/components/Field";
import { AgentChoices } from "@/features/cards/AgentChoices";
import { WorkStatus } from "@/features/cards/marks";
import { FailureNotice } from "@/features/shell/Failures";
import { RefusedCalls } from "@/features/shell/Waits";
import { editTask, isActive, showSession, startTasks, stateOf, stopTask } from "@/state/board";
import { useAction } from "@/state/hooks";
import { PushMenu } from "./PushMenu";
import { TaskProblems } from "./TaskProblems";

type Props = { detail: TaskDetail; show(dialog: "review" | "merge" | "edit"): void };

/** How the task stands, and what can be done about that. */
export function TaskActions({ detail: { task, sessions, folder_exists }, show }: Props) {
  const { t } = useTranslation();
  const { busy, failure, run } = useAction();
  // The conflict that refused a push may have been settled since.
  const isOutdated = failure?.code === "merge_conflict" && task.conflicts.length === 0;
  const { card } = task;
  const state = card.work?.state;
  const active = isActive(card);
  const shown = card.work && stateOf(card.work);
  const finished = state === "ready" && shown !== "unchanged";
  const startable = !active && !finished && card.column !== "done";
  const asking = state === "planned" ? sessions[0] : sessions.find((s) => s.state === "waiting");
  const workable = folder_exists && task.tree !== null && !task.merge_commit;
  const changed = Boolean(card.work?.files ?? (card.work?.added || card.work?.removed));
  const mergeable = workable && !active && (finished || changed);
  return (
    <div className="space-y-2.5">
      {card.work && <WorkStatus work={card.work} />}
      <TaskProblems task={task} onEdit={() => show("edit")} />
      {!active && <RefusedCalls calls={task.refused} />}
      <div className="flex flex-wrap gap-1.5 empty:hidden">
        {asking && (
          <Button variant="primary" icon={Hand} onClick={() => showSession(card.id, asking)}>
            {t(state === "planned" ? "board.readPlan" : "board.answer")}
          </Button>
        )}
        {startable && (
          <Button
            variant={asking ? "secondary" : "primary"}
            icon={Play}
            disabled={busy}
            onClick={() => run(() => startTasks([card.id]))}
          >
            {t(sessions.length > 0 ? "board.continue" : "board.start")}
          </Button>
        )}
        {active && (
          <Button icon={Square} disabled={busy} onClick={() => run(() => stopTask(card.id))}>
            {t("board.stop")}
          </Button>
        )}
        {(workable || task.merge_commit) && (
          <Button
            variant={finished ? "primary" : "secondary"}
            icon={FileDiff}
            onClick={() => show("review")}
          >
            {t("changes.review")}
          </Button>
        )}
        {mergeable && (
          <Button icon={GitMerge} onClick={() => show("merge")}>
            {t("board.merge.action")}
          </Button>
        )}
        {mergeable && !task.in_checkout && <PushMenu taskId={card.id} busy={busy} run={run} />}
      </div>
      {startable && (
        <div>
          <AgentChoices />
          <Tick
            checked={task.registries}
            onChange={({ target }) => run(() => editTask(card.id, { registries: target.checked }))}
          >
            <span className="text-ink-soft text-xs">{t("board.registries")}</span>
          </Tick>
        </div>
      )}
      <FailureNotice failure={isOutdated ? null : failure} />
    </div>
  );
}
