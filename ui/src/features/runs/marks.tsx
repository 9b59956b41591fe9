import {
  CircleAlert,
  CircleCheck,
  CircleDot,
  CircleStop,
  type LucideIcon,
  Unplug,
} from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Run, RunStatus } from "@/bridge";
import { Badge } from "@/components/Field";

const STATUSES: Record<RunStatus, [icon: LucideIcon, colour: string]> = {
  running: [CircleDot, "text-ink"],
  completed: [CircleCheck, "text-status-success"],
  failed: [CircleAlert, "text-status-danger"],
  cancelled: [CircleStop, "text-ink-muted"],
  interrupted: [Unplug, "text-status-warning"],
};

export function Status({ status, iconOnly }: { status: RunStatus; iconOnly?: boolean }) {
  const { t } = useTranslation();
  const [Icon, colour] = STATUSES[status];
  const name = t(`runs.status.${status}`);
  if (iconOnly) return <Mark icon={Icon} label={name} colour={colour} />;
  return (
    <span className={`flex shrink-0 items-center gap-1 ${colour}`}>
      <Icon />
      {name}
    </span>
  );
}

export function Mark(props: { icon: LucideIcon; label: string; colour: string }) {
  return (
    <span role="img" aria-label={props.label} title={props.label} className={props.colour}>
      <props.icon />
    </span>
  );
}

export function RunBadges({ run }: { run: Run }) {
  const { t } = useTranslation();
  return (
    <>
      {run.lead_id && <Badge>{t("runs.subAgent")}</Badge>}
      {run.kind !== "turn" && <Badge>{t(`runs.kind.${run.kind}`)}</Badge>}
      {run.turn !== null && (
        <span className="shrink-0 text-ink-muted text-xs">{t("runs.turn", { n: run.turn })}</span>
      )}
    </>
  );
}
