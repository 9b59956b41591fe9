import { memo } from "react";
import { useTranslation } from "react-i18next";
import type { ToolCall, ToolResult } from "@/bridge";
import { LineCounts } from "@/components/Diff";
import { Spinner } from "@/components/Feedback";
import { Badge } from "@/components/Field";
import { FoldToggle } from "@/components/Fold";
import { Path } from "@/components/Path";
import { asChangedFiles, totalLines } from "@/features/changes/files";
import { UndoButtons } from "@/features/changes/UndoButtons";
import { cx } from "@/lib/cx";
import { clock } from "@/lib/format";
import { useNow } from "@/lib/hooks";
import { inert } from "@/lib/inert";
import { absolutePath, relativePath } from "@/lib/paths";
import { describeTool, plainName } from "@/lib/tools";
import { unfold } from "@/state/controller";
import { useFormat } from "@/state/hooks";
import { usePane, useUnfolded } from "@/state/pane";
import { historyOf, isBusy, viewOf } from "@/state/selectors";
import { useApp } from "@/state/store";
import { type Call, hasFailed } from "@/state/transcript";
import { CallBody } from "./CallBody";
import { commandOf, jobOf } from "./parse";

const BOX = "divide-y overflow-hidden rounded-lg border bg-surface";

const BROWSER_ACTIONS = ["open", "read", "click", "type", "press", "screenshot"] as const;

function browserSubject({ input: { url, target, text } }: ToolCall): string {
  return [url, target, text].filter((part) => part && typeof part === "string").join(" · ");
}

function subjectOf(call: ToolCall, project: string): string {
  const { subject } = describeTool(call.name);
  const given = subject === "command" ? commandOf(call.input) : subject && call.input[subject];
  const value = call.name === "browser" ? browserSubject(call) : given;
  if (typeof value !== "string") return call.name === "list" ? "." : "";
  if (subject === "pattern") {
    const { path, glob } = call.input;
    const place = typeof path === "string" && path !== "." && relativePath(project, path);
    const files = typeof glob === "string" && inert(glob.slice(0, 100));
    return [inert(value.slice(0, 300)), place, files].filter(Boolean).join(" · ");
  }
  return subject === "path" ? relativePath(project, value) : inert(value.slice(0, 300));
}

function Progress({ call }: { call: ToolCall }) {
  const { t } = useTranslation();
  const { key } = usePane();
  const startedAt = useApp((state) => viewOf(state, key).tools[call.id]?.started_at);
  const asking = useApp((state) =>
    viewOf(state, key).status.prompts.some((each) => "call_id" in each && each.call_id === call.id),
  );
  const running = startedAt !== undefined && !asking;
  const now = useNow(running);
  if (asking) return <span className="text-status-warning">{t("activity.waiting")}</span>;
  if (!running) return null;
  return (
    <>
      {now - startedAt >= 1000 && clock(now - startedAt)}
      <Spinner />
    </>
  );
}

function Outcome({ result }: { result: ToolResult }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { key, readOnly } = usePane();
  const { status, exit_code: code, duration_ms: ms, changes } = result;
  const undone = useApp(
    (state) =>
      changes.length > 0 && changes.every(({ id }) => historyOf(state, key).undone.has(id)),
  );
  const verdict =
    code !== null && status !== "interrupted"
      ? t("tools.exit", { code })
      : status !== "ok" && t(`tools.status.${status}`);
  return (
    <>
      {undone && <Badge>{t("changes.undone")}</Badge>}
      {verdict && (
        <span
          className={cx(
            status !== "denied" && (status !== "ok" || code !== 0) && "text-status-danger",
          )}
        >
          {verdict}
        </span>
      )}
      {result.tool === "bash" && ms !== null && status !== "denied" && (
        <span>{format.duration(ms)}</span>
      )}
      {result.diff && !readOnly && (
        <span className="-mr-1.5 flex">
          <UndoButtons sessionId={key} files={asChangedFiles(changes)} />
        </span>
      )}
    </>
  );
}

function JobBadge({ result }: { result: Call["result"] }) {
  const { t } = useTranslation();
  const { key } = usePane();
  const job = result && jobOf(result.text);
  const runs = useApp((state) => viewOf(state, key).status.jobs.some(({ id }) => id === job));
  return <Badge>{t(job && !runs ? "tools.backgroundEnded" : "tools.background")}</Badge>;
}

export const CallRow = memo(function CallRow({
  call,
  result,
  denial,
  grouped,
}: Omit<Call, "sources"> & { grouped: boolean }) {
  const { t } = useTranslation();
  const { project } = usePane();
  const style = describeTool(call.name);
  const failed = hasFailed({ result });
  const action =
    call.name === "browser" && BROWSER_ACTIONS.find((each) => each === call.input.action);
  const [open, setOpen] = useUnfolded(call.id, style.open || failed || action === "screenshot");
  // A denial is a decision, and no fault.
  const denied = result?.status === "denied";
  const faulty = failed && !denied;
  const frame = faulty ? "failed" : style.frame;
  const boxed = frame !== "reading";
  const subject = subjectOf(call, project);
  const body = open && (
    <CallBody call={call} result={result} denial={denial} known={style.name !== null} />
  );

  return (
    <div
      data-tool={call.name}
      data-frame={frame}
      className={cx(grouped && "ml-1.5 border-l pl-4", boxed && "py-1")}
    >
      <div className={cx(boxed && BOX, faulty && "border-status-danger/40")}>
        <div className={cx("flex items-center gap-2", boxed && "h-8.5 px-3")}>
          <FoldToggle open={open} onToggle={setOpen} className={boxed ? "flex-1" : undefined}>
            <style.icon className={faulty ? "text-status-danger" : "text-ink-muted"} />
            <span className="shrink-0 text-ink-soft">
              {style.name
                ? t(`tools.${style.name}.label`)
                : plainName(call.name) || t("tools.nameless")}
            </span>
            {action && (
              <span className="shrink-0 text-ink-muted">
                {t(`tools.browser.actions.${action}`)}
              </span>
            )}
            {style.subject === "path" ? (
              <Path path={subject} full={absolutePath(project, subject)} />
            ) : (
              subject && (
                <span title={subject} className="truncate font-mono text-xs">
                  {subject}
                </span>
              )
            )}
            {result?.diff && <LineCounts added={result.diff.added} removed={result.diff.removed} />}
            {call.input.background === true && <JobBadge result={result} />}
          </FoldToggle>
          <span className="flex shrink-0 items-center gap-2 text-ink-muted text-xs tabular-nums">
            {result ? <Outcome result={result} /> : <Progress call={call} />}
          </span>
        </div>
        {boxed
          ? body
          : body && (
              <div className="mb-1.5 ml-5.5 divide-y overflow-hidden rounded-lg bg-paper-sunken empty:hidden">
                {body}
              </div>
            )}
      </div>
    </div>
  );
});

export function GroupRow({
  id,
  tool,
  calls,
  open,
}: {
  id: string;
  tool: string;
  calls: Call[];
  open: boolean;
}) {
  const { t } = useTranslation();
  const { key, project } = usePane();
  const busy = useApp((state) => isBusy(state, key));
  const { name, icon: Icon } = describeTool(tool);
  const count = calls.length;
  const subjects = [...new Set(calls.slice(0, 12).map(({ call }) => subjectOf(call, project)))];
  return (
    <FoldToggle open={open} onToggle={(next) => unfold(id, next)}>
      {busy && calls.some(({ result }) => !result) ? (
        <Spinner />
      ) : (
        <Icon className="text-ink-muted" />
      )}
      <span className="shrink-0 text-ink-soft">
        {name
          ? t(`tools.${name}.group`, { count })
          : t("tools.calls", { count, tool: plainName(tool) })}
      </span>
      {!open && (
        <span className="truncate font-mono text-ink-muted text-xs">
          {inert(subjects.filter(Boolean).join(", "))}
        </span>
      )}
      {calls.some(({ result }) => result?.diff) && (
        <LineCounts {...totalLines(calls.flatMap(({ result }) => result?.diff ?? []))} />
      )}
    </FoldToggle>
  );
}
