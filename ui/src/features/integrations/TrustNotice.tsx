import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ProjectMcp } from "@/bridge";
import { Button } from "@/components/Button";
import { Dialog } from "@/components/Dialog";
import { Notice } from "@/components/Feedback";
import { CODE_TEXT } from "@/components/Output";
import { FailureNotice } from "@/features/shell/Failures";
import { revealed } from "@/lib/inert";
import { attempt } from "@/state/controller";
import { useAction } from "@/state/hooks";
import { trustProject } from "@/state/integrations";

type Props = { project: string; file: ProjectMcp };

function TrustDialog({ project, file, onClose }: Props & { onClose(): void }) {
  const { t } = useTranslation();
  const { failure, run } = useAction();
  return (
    <Dialog
      danger
      title={t("integrations.trust.title")}
      confirm={t("integrations.trust.confirm")}
      onClose={onClose}
      onConfirm={() => run(() => trustProject(project, file.digest, true).then(onClose))}
    >
      <p>{t("integrations.trust.body")}</p>
      <FailureNotice failure={failure} />
      <pre className={`${CODE_TEXT} rounded-lg bg-paper-sunken px-3 py-2 text-ink`}>
        {revealed(file.text)}
      </pre>
    </Dialog>
  );
}

export function TrustNotice({ project, file }: Props) {
  const { t } = useTranslation();
  // What is trusted is what was shown, even if the file changes meanwhile.
  const [shown, setShown] = useState<ProjectMcp | null>(null);
  const trusted = file.trust === "trusted";
  const actions = (
    <>
      {file.trust !== "refused" && (
        <Button small onClick={() => attempt(trustProject(project, file.digest, false))}>
          {t(trusted ? "integrations.trust.revoke" : "integrations.trust.refuse")}
        </Button>
      )}
      {!trusted && (
        <Button small onClick={() => setShown(file)}>
          {t("integrations.trust.review")}
        </Button>
      )}
    </>
  );
  return (
    <>
      <Notice tone="info" actions={actions}>
        {t(`integrations.trust.${file.trust}`)}
      </Notice>
      {shown && <TrustDialog project={project} file={shown} onClose={() => setShown(null)} />}
    </>
  );
}
