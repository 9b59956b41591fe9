import { useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUpFromLine, GitPullRequestArrow, Send, Sparkles, X } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { GitState } from "@/bridge";
import { Button, IconButton } from "@/components/Button";
import { Notice, Spinner } from "@/components/Feedback";
import { TextArea } from "@/components/Field";
import { FailureNotice } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { fenced } from "@/lib/references";
import { send } from "@/state/controller";
import { call } from "@/state/controller/connection";
import { useDraft } from "@/state/drafts";
import { useAction } from "@/state/hooks";
import { usePane } from "@/state/pane";
import { afterPush, usePullRequest } from "@/state/panes";
import { query } from "@/state/queries";
import { configurationOf } from "@/state/selectors";
import { current } from "@/state/store";

/** `quiet` leaves the accent to another button. */
export function CommitBox({ git, quiet }: { git: GitState; quiet: boolean }) {
  const { t } = useTranslation();
  const pane = usePane();
  const { project, sessionId } = pane;
  const key = `commit/${project}`;
  const draft = useDraft(key, { message: "" });
  const { message } = draft.fields;
  const params = { project, scope: "uncommitted", session_id: sessionId } as const;
  const files = useQuery(query("git.changes", params, { topic: "files" })).data?.files ?? [];
  const request = usePullRequest(project, git).data;
  const { busy, failure, run, dismiss } = useAction();
  const [outcome, setOutcome] = useState("");
  const [unproposed, setUnproposed] = useState(false);
  const typedNow = () => (current().local.drafts[key] as { message?: string })?.message ?? "";

  function act(action: () => Promise<string>) {
    setOutcome("");
    setUnproposed(false);
    void run(() => action().then(setOutcome));
  }

  /** What was typed meanwhile is kept, below it. */
  async function write() {
    const { model } = configurationOf(current(), sessionId);
    const drafted = await call("git.draft_message", { project, model, session_id: sessionId });
    draft.edit({ message: `${drafted}\n\n${typedNow()}`.trim() });
    return "";
  }

  async function commit() {
    const hash = await call("git.commit", { project, message });
    if (typedNow() === message) draft.clear();
    return t("panes.git.committed", { commit: hash.slice(0, 7) });
  }

  async function push(propose: boolean) {
    const pushed = await call("git.push", { project, pull_request: propose, title: "", body: "" });
    afterPush(pushed);
    setUnproposed(propose && !pushed.url);
    return t("panes.git.pushed", { branch: pushed.branch, remote: pushed.remote });
  }

  async function askForFix() {
    const said = fenced(String(failure?.params.detail));
    await send(pane, { text: `${t("panes.git.fixCommit")}\n\n${said}` });
    return "";
  }

  const remedies = (
    <>
      {failure?.code === "commit_failed" && (
        <IconButton
          small
          icon={Send}
          label={t("panes.request.send")}
          onClick={() => act(askForFix)}
        />
      )}
      <IconButton small icon={X} label={t("common.dismiss")} onClick={dismiss} />
    </>
  );
  const canCommit = files.some(({ secret }) => !secret) || git.operation === "merge";
  const isProposed = request?.state === "open" || request?.state === "draft";
  return (
    <form
      className="shrink-0 space-y-2 border-t bg-paper-sunken p-2"
      onSubmit={(event) => {
        event.preventDefault();
        act(commit);
      }}
    >
      <div className="max-h-36 overflow-y-auto whitespace-pre-wrap empty:hidden">
        <FailureNotice failure={failure} actions={remedies} />
        {unproposed && <Notice tone="info">{t("panes.git.noSite")}</Notice>}
      </div>
      {(canCommit || message) && (
        <div className="relative">
          <TextArea
            rows={1}
            aria-label={t("panes.git.message")}
            placeholder={t("panes.git.message")}
            value={message}
            onChange={(event) => draft.edit({ message: event.target.value })}
            className="field-sizing-content max-h-28! resize-none! pr-8"
          />
          <IconButton
            small
            icon={Sparkles}
            label={t("panes.git.draft")}
            disabled={busy}
            className="absolute top-1.25 right-1.25"
            onClick={() => act(write)}
          />
        </div>
      )}
      <div className="flex items-center gap-1.5">
        <p role="status" className="flex min-w-0 flex-1 gap-2 pl-1 text-ink-muted text-xs">
          {busy ? <Spinner /> : <span className="truncate">{inert(outcome)}</span>}
        </p>
        {git.behind > 0 && (
          <span
            role="img"
            aria-label={t("panes.git.behind", { count: git.behind })}
            title={t("panes.git.behind", { count: git.behind })}
            className="flex items-center text-ink-muted text-xs tabular-nums"
          >
            <ArrowDown />
            {git.behind}
          </span>
        )}
        {git.branch && git.head && git.base && git.branch !== git.base && !isProposed && (
          <Button
            icon={GitPullRequestArrow}
            title={t("panes.git.propose")}
            disabled={busy}
            onClick={() => act(() => push(true))}
          >
            <span className={canCommit ? "@max-[540px]:sr-only" : "@max-[420px]:sr-only"}>
              {t("panes.git.propose")}
            </span>
          </Button>
        )}
        <Button
          icon={ArrowUpFromLine}
          title={git.ahead > 0 ? t("panes.git.ahead", { count: git.ahead }) : undefined}
          disabled={busy || !git.head}
          onClick={() => act(() => push(false))}
        >
          {t("panes.git.push")}
          {git.ahead > 0 && (
            <span aria-hidden className="text-ink-muted tabular-nums">
              {git.ahead}
            </span>
          )}
        </Button>
        {canCommit && (
          <Button type="submit" variant={quiet ? "secondary" : "primary"} disabled={busy}>
            {t(
              `panes.git.${files.some(({ area }) => area === "staged") ? "commitStaged" : "commitAll"}`,
            )}
          </Button>
        )}
      </div>
    </form>
  );
}
