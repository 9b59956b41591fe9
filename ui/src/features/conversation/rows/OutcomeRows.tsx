import { CircleStop, ListChecks, Play } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Failure, Mode, TurnEnded } from "@/bridge";
import { Button } from "@/components/Button";
import { FailureNotice, FailureText } from "@/features/shell/Failures";
import { isCapped } from "@/state/caps";
import { attempt, configure, openSettings, resumeTurn, send } from "@/state/controller";
import { useAction } from "@/state/hooks";
import { usePane } from "@/state/pane";
import { isBusy } from "@/state/selectors";
import { useApp } from "@/state/store";

const FIXED_IN_SETTINGS =
  /^(key_|url_|credentials_|model_not_found|provider_(un|not_an_api|forbidden))/;

export function SettingsShortcut({ failure }: { failure: Failure }) {
  const { t } = useTranslation();
  const section = failure.code.startsWith("skill_") ? "skills" : "models";
  if (section === "models" && !FIXED_IN_SETTINGS.test(failure.code)) return null;
  return (
    <Button small onClick={() => openSettings(section)}>
      {t("settings.title")}
    </Button>
  );
}

type Ending = Pick<TurnEnded, "outcome" | "problem"> & { latest: boolean };

/** How a turn ended, when it did not complete. It is never dressed as the agent's message. */
export function OutcomeRow({ outcome, problem, latest }: Ending) {
  const { t } = useTranslation();
  const { key, readOnly } = usePane();
  const busy = useApp((state) => isBusy(state, key));
  const { run } = useAction();
  const failure = outcome === "cancelled" || isCapped(problem?.code) ? null : problem;
  const resume = latest && !busy && !readOnly && (
    <Button small onClick={() => run(() => attempt(resumeTurn(key)))}>
      {t(failure ? "common.retry" : "outcome.resume")}
    </Button>
  );
  if (failure) {
    const actions = resume && (
      <>
        <SettingsShortcut failure={failure} />
        {resume}
      </>
    );
    return <FailureNotice failure={failure} actions={actions} />;
  }
  return (
    <div className="flex min-h-6 items-center gap-2 text-ink-muted">
      <CircleStop />
      <span className="mr-1">
        {problem ? (
          <FailureText failure={problem} />
        ) : (
          t(outcome === "cancelled" ? "outcome.cancelled" : "outcome.interrupted")
        )}
      </span>
      {resume}
    </div>
  );
}

export function PlanOffer() {
  const { t } = useTranslation();
  const pane = usePane();
  const { busy, run } = useAction();
  const carryOut = (mode: Mode) =>
    run(() =>
      attempt(
        configure(pane.sessionId, { mode }).then(() =>
          send(pane, { text: t("planOffer.message") }),
        ),
      ),
    );
  return (
    <div className="flex flex-wrap items-center gap-2 rounded-lg border bg-surface py-2.5 pr-2.5 pl-3 shadow-card">
      <ListChecks className="text-ink-muted" />
      <p className="min-w-48 flex-1">{t("planOffer.title")}</p>
      <Button disabled={busy} onClick={() => carryOut("ask")}>
        {t("planOffer.ask")}
      </Button>
      <Button variant="primary" icon={Play} disabled={busy} onClick={() => carryOut("auto")}>
        {t("planOffer.auto")}
      </Button>
    </div>
  );
}
