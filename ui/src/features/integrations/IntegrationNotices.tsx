import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Feedback";
import { FailureText } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { openSettings } from "@/state/controller";
import { useMcp } from "@/state/integrations";
import { configurationOf, modelOf } from "@/state/selectors";
import { useApp } from "@/state/store";
import { TrustNotice } from "./TrustNotice";

/** For as long as the window is open: Settings goes on showing them. */
const dismissed = new Set<string>();

function McpNotices({ project }: { project: string }) {
  const { t } = useTranslation();
  const [, setDismissals] = useState(0);
  const overview = useMcp(project, true).data;
  if (!overview) return null;
  const problems = [...overview.problems, ...overview.servers.flatMap((s) => s.problem ?? [])];
  const keyOf = ({ code, params }: (typeof problems)[number]) =>
    `${code} ${params.name ?? params.path}`;
  const problem = problems.find((each) => !dismissed.has(keyOf(each)));
  const file = overview.project_file;

  function dismiss() {
    for (const each of problems) dismissed.add(keyOf(each));
    setDismissals(dismissed.size);
  }

  const actions = (
    <>
      <Button small onClick={dismiss}>
        {t("common.dismiss")}
      </Button>
      <Button small onClick={() => openSettings("tools")}>
        {t("settings.title")}
      </Button>
    </>
  );
  return (
    <>
      {file?.trust === "unasked" && <TrustNotice project={project} file={file} />}
      {problem && (
        <Notice tone="warning" actions={actions}>
          <span className="line-clamp-2">
            {t("integrations.mcp.missing")} <FailureText failure={problem} />
          </span>
        </Notice>
      )}
    </>
  );
}

export function IntegrationNotices(props: { project: string; sessionId: string | null }) {
  const { t } = useTranslation();
  const model = useApp((state) => configurationOf(state, props.sessionId).model);
  const name = useApp((state) => modelOf(state, model)?.name ?? model);
  if (!model.startsWith("agent/"))
    return <McpNotices key={props.project} project={props.project} />;
  return (
    <Notice tone="warning">{t("integrations.agents.unsandboxed", { name: inert(name) })}</Notice>
  );
}
