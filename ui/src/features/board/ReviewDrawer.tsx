import { useQuery } from "@tanstack/react-query";
import { FileDiff, GitMerge, RotateCw, Send } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import type { LineComment, Task, TaskChanges } from "@/bridge";
import { Button, IconButton } from "@/components/Button";
import { Drawer } from "@/components/Dialog";
import { LineCounts } from "@/components/Diff";
import { Empty } from "@/components/Feedback";
import { Comment, type Commenting, keyOf, withComment } from "@/features/changes/comments";
import { totalLines } from "@/features/changes/files";
import { useFileLimit } from "@/features/changes/useFileLimit";
import { FailureNotice, Loaded } from "@/features/shell/Failures";
import { editTask, isActive, sendComments } from "@/state/board";
import { attempt } from "@/state/controller";
import { useDraft } from "@/state/drafts";
import { useAction } from "@/state/hooks";
import { query } from "@/state/queries";
import { MergeDialog } from "./MergeDialog";
import { ReviewedFile } from "./ReviewedFile";
import { SecretsLeftOut } from "./SecretsLeftOut";

const OPEN_FILES = 12;
const OPEN_LINES = 400;
const TYPING_PAUSE_MS = 400;

/** Comments go to the core as they are typed, and stay a draft until it has the last of them. */
function useComments(task: Task) {
  const draft = useDraft(`task/${task.card.id}/comments`, { comments: task.comments });
  const { comments } = draft.fields;
  const [unsaved, setUnsaved] = useState(draft.edits !== undefined);
  const written = comments.filter(({ text }) => text.trim());
  async function save() {
    if (!unsaved) return;
    setUnsaved(false);
    try {
      await editTask(task.card.id, { comments: written });
    } catch (error) {
      setUnsaved(true);
      throw error;
    }
  }
  const saveLater = useEffectEvent((_: LineComment[]) => void attempt(save()));
  useEffect(() => {
    const timer = setTimeout(() => saveLater(comments), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [comments]);
  const write: Commenting["write"] = (anchor, text) => {
    draft.edit({ comments: withComment(comments, anchor, text) });
    setUnsaved(true);
  };
  return { commenting: { comments, write }, written, finish: () => save().then(draft.clear) };
}

function Files(props: { taskId: string; changes: TaskChanges; commenting?: Commenting }) {
  const { t } = useTranslation();
  const { changes, commenting } = props;
  const { files } = changes;
  const [limit, more] = useFileLimit(files.length);
  const outdated = commenting?.comments.filter(({ path }) => !files.some((f) => f.path === path));
  return (
    <>
      <SecretsLeftOut changes={changes} />
      {commenting &&
        outdated?.map((comment) => (
          <Comment key={keyOf(comment)} outdated of={comment} write={commenting.write} />
        ))}
      {files.length === 0 && <Empty icon={FileDiff} title={t("board.review.empty")} />}
      {files.slice(0, limit).map((file, index) => (
        <ReviewedFile
          key={file.path}
          {...props}
          file={file}
          startsOpen={index === 0 || (index < OPEN_FILES && file.added + file.removed < OPEN_LINES)}
        />
      ))}
      {more && <Button {...more} />}
    </>
  );
}

export function ReviewDrawer({ task, onClose }: { task: Task; onClose(): void }) {
  const { t } = useTranslation();
  const { card } = task;
  const review = useQuery(query("task.review", { task_id: card.id }));
  const { commenting, written, finish } = useComments(task);
  const { busy, failure, run } = useAction();
  const [merging, setMerging] = useState(false);
  const files = review.data?.files ?? [];
  const open = !task.merge_commit;
  function close() {
    void attempt(finish());
    onClose();
  }
  const send = () => finish().then(() => sendComments(card.id));
  const aside = (
    <>
      {files.length > 0 && (
        <span className="truncate">{t("changes.files", { count: files.length })}</span>
      )}
      <LineCounts {...totalLines(files)} />
      {open && (
        <div className="ml-auto flex items-center gap-1.5">
          <IconButton
            icon={RotateCw}
            label={t("board.review.refresh")}
            onClick={() => review.refetch()}
          />
          {written.length > 0 && (
            <Button
              variant="primary"
              icon={Send}
              disabled={busy}
              onClick={() => run(() => send().then(onClose))}
            >
              {t("board.review.send", { count: written.length })}
            </Button>
          )}
          {files.length > 0 && !isActive(card) && (
            <Button
              variant={written.length > 0 ? "secondary" : "primary"}
              icon={GitMerge}
              onClick={() => setMerging(true)}
            >
              {t("board.merge.action")}
            </Button>
          )}
        </div>
      )}
    </>
  );
  return (
    <Drawer wide title={t("board.review.title", { id: card.id })} aside={aside} onClose={close}>
      <div className="space-y-2.5">
        <FailureNotice failure={failure} />
        {open && files.length > 0 && <p className="text-ink-muted">{t("board.review.hint")}</p>}
        <Loaded query={review}>
          {(changes) => (
            <Files taskId={card.id} changes={changes} commenting={open ? commenting : undefined} />
          )}
        </Loaded>
      </div>
      {merging && (
        <MergeDialog
          task={task}
          reviewed={review.data?.tree}
          onClose={() => setMerging(false)}
          onDone={close}
        />
      )}
    </Drawer>
  );
}
