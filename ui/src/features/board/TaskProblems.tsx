import { useTranslation } from "react-i18next";
import type { Task } from "@/bridge";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Feedback";
import { Path } from "@/components/Path";
import { FailureNotice, FailureText } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import {
  checkTask,
  chooseSide,
  isActive,
  locateRepository,
  resolveConflict,
  showDialog,
  stateOf,
} from "@/state/board";
import { useAction } from "@/state/hooks";
import { FailedChecks } from "./TaskSections";

const SHOWN_CONFLICTS = 20;

type Props = { task: Task; onEdit(): void };

const openSettings = async ({ task }: Props) =>
  showDialog({ kind: "project", projectId: task.card.project_id });

const REMEDIES = {
  merge_conflict: ({ task }) => resolveConflict(task.card.id),
  worktree_missing: ({ task }) => checkTask(task.card.id),
  sandbox_needed: ({ task }) => checkTask(task.card.id, true),
  repository_missing: ({ task }) => locateRepository(task.card.project_id, task.repository_id),
  branch_missing: async ({ onEdit }) => onEdit(),
  check_program_missing: openSettings,
  setup_failed: openSettings,
} satisfies Record<string, (props: Props) => Promise<unknown>>;

/** What keeps the work from merging: conflicts, or checks that fail on the merged result. */
function MergeObstacle({ task }: { task: Task }) {
  const { t } = useTranslation();
  const { busy, failure, run } = useAction();
  const { card, conflicts } = task;
  const code = conflicts.length > 0 ? "merge_conflict" : "merge_checks_failed";
  return (
    <>
      <Notice tone="warning">
        <p className="font-medium">
          {t(`board.obstacles.${code}`, { branch: inert(task.place?.base ?? "") })}
        </p>
        {conflicts.slice(0, SHOWN_CONFLICTS).map((path) => (
          <div key={path} className="mt-1.5">
            <Path path={path} />
            {task.resolving && (
              <div className="mt-1 flex flex-wrap gap-1.5">
                {(["task", "base"] as const).map((side) => (
                  <Button
                    key={side}
                    small
                    disabled={busy}
                    onClick={() => run(() => chooseSide(card.id, path, side))}
                  >
                    {t(`board.keep.${side}`)}
                  </Button>
                ))}
              </div>
            )}
          </div>
        ))}
        {conflicts.length > SHOWN_CONFLICTS && <p className="text-ink-muted text-xs">…</p>}
        {conflicts.length === 0 && <FailedChecks results={task.merge_failure?.results ?? []} />}
        {!(task.in_checkout && conflicts.length > 0) && (
          <Button
            small
            className="mt-2"
            disabled={busy}
            onClick={() => run(() => resolveConflict(card.id))}
          >
            {t(`board.remedies.${code}`)}
          </Button>
        )}
      </Notice>
      <FailureNotice failure={failure} />
    </>
  );
}

/** What is wrong with a task, each with its remedy. */
export function TaskProblems(props: Props) {
  const { t } = useTranslation();
  const { busy, failure, run } = useAction();
  const { problem, card } = props.task;
  const blocked = !isActive(card) && (card.work?.conflicted || card.work?.fails_when_merged);
  const saidBelow =
    blocked && ["merge_conflict", "merge_checks_failed"].includes(`${problem?.code}`);
  const code = problem && problem.code in REMEDIES && (problem.code as keyof typeof REMEDIES);
  return (
    <>
      {problem && !saidBelow && (
        <Notice tone={card.work && stateOf(card.work) === "failed" ? "danger" : "warning"}>
          <p className="whitespace-pre-line">
            <FailureText failure={problem} />
          </p>
          {code && (
            <Button
              small
              className="mt-2"
              disabled={busy}
              onClick={() => run(() => REMEDIES[code](props))}
            >
              {t(`board.remedies.${code}`)}
            </Button>
          )}
        </Notice>
      )}
      <FailureNotice failure={failure} />
      {blocked && <MergeObstacle task={props.task} />}
    </>
  );
}
