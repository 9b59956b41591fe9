import { SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { FailureNotice } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { stopJob } from "@/state/controller";
import { useAction, useProjectsOf } from "@/state/hooks";
import { openJob, type PlacedJob } from "@/state/inbox";
import { useMachineName } from "@/state/machines";
import { projectLabel } from "@/state/selectors";
import { InboxSection } from "./InboxSection";

function JobRow({ placed }: { placed: PlacedJob }) {
  const { t } = useTranslation();
  const { job, session_id, task_id, title, machine } = placed;
  const project = projectLabel(useProjectsOf(machine), placed.project);
  const facts = [useMachineName(machine), inert(project), task_id && `#${task_id}`, inert(title)];
  const { busy, failure, run } = useAction();
  const command = inert(job.command);
  const stop = () => run(() => stopJob(session_id, job.id, machine));
  return (
    <li aria-label={command} data-inbox="job" className="flex flex-col gap-2 px-3.5 py-2.5">
      <div className="flex items-center gap-2.5">
        <SquareTerminal className="size-4 text-status-success" />
        <div className="min-w-0 flex-1">
          <p title={command} className="truncate font-mono text-xs leading-5">
            {command}
          </p>
          <p className="truncate text-ink-muted text-xs">{facts.filter(Boolean).join(" · ")}</p>
        </div>
        <div className="flex shrink-0 items-center gap-1">
          <Button small variant="ghost" disabled={busy} onClick={stop}>
            {t("composer.stop")}
          </Button>
          <Button small onClick={() => run(() => openJob(placed))}>
            {t("common.open")}
          </Button>
        </div>
      </div>
      <FailureNotice failure={failure} />
    </li>
  );
}

/** The background commands of every session, which may have outlived their turns. */
export function InboxJobs({ jobs, action }: { jobs: PlacedJob[]; action: ReactNode }) {
  const { t } = useTranslation();
  return (
    <InboxSection title={t("jobs.label")} action={action}>
      {jobs.map((each) => (
        <JobRow key={`${each.machine} ${each.session_id} ${each.job.id}`} placed={each} />
      ))}
    </InboxSection>
  );
}
