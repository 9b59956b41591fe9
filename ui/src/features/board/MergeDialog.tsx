import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { MergeDraft, Task } from "@/bridge";
import { Button } from "@/components/Button";
import { Dialog } from "@/components/Dialog";
import { LineCounts } from "@/components/Diff";
import { Notice, Spinner } from "@/components/Feedback";
import { AreaField, Captioned, Tick } from "@/components/Field";
import { Path } from "@/components/Path";
import { useFileLimit } from "@/features/changes/useFileLimit";
import { DialogFailure, RestoredDraft } from "@/features/shell/ActionDialog";
import { inert } from "@/lib/inert";
import { mergeTask, resolveConflict, startTasks, stopTask, useAwaited } from "@/state/board";
import { useDraft } from "@/state/drafts";
import { useAction } from "@/state/hooks";
import { failureOf, query } from "@/state/queries";
import { SecretsLeftOut } from "./SecretsLeftOut";
import { FailedChecks } from "./TaskSections";

/** The refusals that the agent can be sent to deal with. */
const FOR_AGENT = {
  merge_conflict: resolveConflict,
  merge_checks_failed: resolveConflict,
  checks_failed: (id: string) => startTasks([id]),
};
/** Those that merging without the checks gets past. */
const BY_CHECKS = [
  ...["checks_failed", "merge_checks_failed", "check_program_missing"],
  ...["checks_unsettled", "sandbox_needed", "setup_failed", "base_keeps_moving"],
];

function Files(props: { found: MergeDraft; include: string[]; onChange(paths: string[]): void }) {
  const { t } = useTranslation();
  const { found, include } = props;
  const unsure = new Set(found.unsure);
  const files = found.changes.files.toSorted((a, b) => +unsure.has(b.path) - +unsure.has(a.path));
  const [limit, more] = useFileLimit(files.length);
  const toggle = (path: string, on: boolean) =>
    props.onChange(on ? [...include, path] : include.filter((each) => each !== path));
  if (files.length === 0) return null;
  return (
    <Captioned caption={t("changes.files", { count: files.length })}>
      <ul
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it.
        tabIndex={0}
        aria-label={t("changes.files", { count: files.length })}
        className="max-h-36 overflow-y-auto rounded-md border px-2.5 py-0.5"
      >
        {files.slice(0, limit).map(({ path, added, removed }) => (
          <li
            key={path}
            className="flex min-h-7 items-center justify-between gap-3 *:first:min-w-0"
          >
            {unsure.has(path) ? (
              <Tick
                checked={include.includes(path)}
                onChange={(event) => toggle(path, event.target.checked)}
              >
                <Path path={path} />
              </Tick>
            ) : (
              <Path path={path} />
            )}
            <LineCounts added={added} removed={removed} />
          </li>
        ))}
      </ul>
      {more && <Button small {...more} />}
      {unsure.size > 0 && <p className="text-ink-muted text-xs">{t("board.merge.unsure")}</p>}
    </Captioned>
  );
}

function Progress({ task: { card, checks } }: { task: Task }) {
  const { t } = useTranslation();
  const doing = card.work?.wait ? "queued" : checks.length > 0 ? "checking" : "merging";
  return (
    <div role="status" className="flex items-center gap-2 text-ink">
      <Spinner />
      <span className="mr-auto">{t(`board.merge.${doing}`)}</span>
      <Button small onClick={() => stopTask(card.id)}>
        {t("board.stop")}
      </Button>
    </div>
  );
}

type Props = { task: Task; reviewed?: string; onClose(): void; onDone(): void };

/** Merges exactly the tree that was `reviewed`, or else the one found on opening. */
export function MergeDialog({ task, reviewed, onClose, onDone }: Props) {
  const { t } = useTranslation();
  const { card, place } = task;
  const version = useAwaited(card);
  const found = useQuery(query("task.draft_merge", { task_id: card.id }, { version }));
  const draft = useDraft(`task/${card.id}/merge`, { message: found.data?.message ?? "" });
  const { message } = draft.fields;
  const [squash, setSquash] = useState(true);
  const [include, setInclude] = useState<string[]>([]);
  const { busy, failure, run } = useAction();
  const code = failure?.code ?? "";
  const remedy = code in FOR_AGENT && (code as keyof typeof FOR_AGENT);

  // The merge goes on without its dialog, and must not close another when it ends.
  const isOpen = useRef(true);
  const finish = () => isOpen.current && onDone();
  function close() {
    isOpen.current = false;
    onClose();
  }
  async function merge(force: boolean) {
    const tree = reviewed ?? found.data?.changes.tree;
    try {
      await mergeTask({ task_id: card.id, squash, message, tree, include, force });
    } catch (error) {
      // The files may have changed, by a hook too. The next try is for those that are listed then.
      if (!reviewed) await found.refetch();
      throw error;
    }
    draft.clear();
  }
  const act = () => (remedy ? FOR_AGENT[remedy](card.id) : merge(false));
  return (
    <Dialog
      title={t("board.merge.title", { branch: inert(place?.base ?? "") })}
      confirm={t(remedy ? `board.remedies.${remedy}` : "board.merge.action")}
      dismiss={busy ? t("common.close") : undefined}
      disabled={busy || !found.data || !message.trim()}
      onClose={close}
      onConfirm={() => run(() => act().then(finish))}
    >
      <RestoredDraft draft={draft} />
      <div>
        <p>{t(place?.branch ? "board.merge.body" : "board.merge.checkoutBody")}</p>
        {task.checks.length > 0 && <p>{t("board.merge.checked")}</p>}
      </div>
      <AreaField
        data-autofocus
        rows={4}
        label={t("board.merge.message")}
        value={message}
        onChange={(event) => draft.edit({ message: event.target.value })}
      />
      {found.data && <Files found={found.data} include={include} onChange={setInclude} />}
      {found.data && <SecretsLeftOut changes={found.data.changes} />}
      {place?.branch && (
        <Tick checked={squash} onChange={(event) => setSquash(event.target.checked)}>
          {t("board.merge.squash")}
        </Tick>
      )}
      {task.comments.length > 0 && (
        <Notice tone="warning">{t("board.merge.unsent", { count: task.comments.length })}</Notice>
      )}
      {busy && card.work?.state === "merging" && <Progress task={task} />}
      <DialogFailure
        failure={failure ?? failureOf(found)}
        actions={
          BY_CHECKS.includes(code) && (
            <Button small onClick={() => run(() => merge(true).then(finish))}>
              {t("board.merge.force")}
            </Button>
          )
        }
      />
      {BY_CHECKS.includes(code) && (
        <FailedChecks results={task.merge_failure?.results ?? task.results} />
      )}
    </Dialog>
  );
}
