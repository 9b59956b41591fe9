import { Check, FolderOpen } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Provider } from "@/bridge";
import { Button } from "@/components/Button";
import { Logo, Spinner } from "@/components/Feedback";
import { Field } from "@/components/Field";
import { Fold } from "@/components/Fold";
import { FailureNotice } from "@/features/shell/Failures";
import { cx } from "@/lib/cx";
import { connectProvider, finishConnecting, openSettings, pickProject } from "@/state/controller";
import { useAction } from "@/state/hooks";
import { needsKey } from "@/state/selectors";
import { useApp } from "@/state/store";

type StepProps = {
  number: number;
  title: string;
  done: boolean;
  current: boolean;
  children?: ReactNode;
};

function Step({ number, title, done, current, children }: StepProps) {
  const { t } = useTranslation();
  return (
    <li aria-current={current ? "step" : undefined} className="flex gap-3 px-4 py-3.5">
      <span
        className={cx(
          "grid size-5.5 shrink-0 place-items-center rounded-full font-medium text-xs",
          done
            ? "bg-status-success-soft text-status-success"
            : current
              ? "bg-clay text-clay-ink"
              : "bg-paper-hover text-ink-muted",
        )}
      >
        {done ? <Check role="img" aria-label={t("plan.status.completed")} /> : number}
      </span>
      <div className="min-w-0 flex-1 space-y-2.5">
        <h3 className={cx("font-medium text-base", !current && "text-ink-muted")}>{title}</h3>
        {current && children}
      </div>
    </li>
  );
}

function KeyForm({ provider }: { provider: Provider }) {
  const { t } = useTranslation();
  const [key, setKey] = useState("");
  const [address, setAddress] = useState(provider.base_url);
  const { busy, failure, run } = useAction();
  // Whoever leaves this step is not held at it once some other provider is ready.
  useEffect(() => finishConnecting, []);
  // Not every server lists its models, and the network may only be down for now.
  const carryOn = provider.ready && (
    <Button small onClick={finishConnecting}>
      {t("welcome.carryOn")}
    </Button>
  );
  return (
    <form
      className="space-y-2"
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => connectProvider(provider, address.trim(), key.trim()));
      }}
    >
      <Field
        autoFocus
        type="password"
        label={t("welcome.key")}
        hint={t("welcome.keyHint")}
        placeholder="sk-ant-…"
        value={key}
        onChange={(event) => setKey(event.target.value)}
      />
      <Fold summary={t("welcome.otherAddress")}>
        <Field
          label={t("settings.models.address")}
          className="font-mono text-xs"
          value={address}
          onChange={(event) => setAddress(event.target.value)}
        />
      </Fold>
      <FailureNotice failure={failure} actions={carryOn} />
      <div className="flex items-center gap-2">
        <Button type="submit" variant="primary" disabled={!key.trim()}>
          {t("welcome.connect")}
        </Button>
        <Button variant="ghost" onClick={() => openSettings("models")}>
          {t("welcome.otherProvider")}
        </Button>
        {busy && <Spinner />}
      </div>
    </form>
  );
}

/** From nothing to a first message: a key, then a folder. */
export function Welcome() {
  const { t } = useTranslation();
  const provider = useApp(({ stored }) => stored.providers?.find(({ id }) => id === "anthropic"));
  const keyless = useApp(needsKey);
  const hasProject = useApp((state) => state.local.project !== null);
  const { failure, run } = useAction();
  return (
    <div className="flex min-h-0 flex-1 overflow-y-auto">
      <div className="m-auto w-full max-w-130 px-6 py-8">
        <Logo className="h-9" />
        <h2 className="mt-4 font-semibold text-2xl tracking-tight">{t("welcome.title")}</h2>
        <p className="mt-1.5 text-balance text-base text-ink-muted">{t("welcome.body")}</p>
        <ol className="mt-6 divide-y rounded-xl border bg-surface shadow-card">
          <Step
            number={1}
            title={t("welcome.keyStep")}
            done={!!provider && !keyless}
            current={!provider || keyless}
          >
            {provider ? <KeyForm provider={provider} /> : <Spinner />}
          </Step>
          <Step
            number={2}
            title={t("welcome.folderStep")}
            done={hasProject}
            current={!!provider && !keyless}
          >
            <p className="text-ink-muted">{t("welcome.folderHint")}</p>
            <FailureNotice failure={failure} />
            <Button autoFocus variant="primary" icon={FolderOpen} onClick={() => run(pickProject)}>
              {t("welcome.chooseFolder")}
            </Button>
          </Step>
          <Step number={3} title={t("welcome.askStep")} done={false} current={false} />
        </ol>
      </div>
    </div>
  );
}
