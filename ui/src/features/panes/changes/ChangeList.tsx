import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import type { ChangeListing, LineCount, ListedChange } from "@/bridge";
import { Button } from "@/components/Button";
import { VirtualList } from "@/components/VirtualList";
import { Comment, type Commenting, keyOf } from "@/features/changes/comments";
import { call } from "@/state/controller/connection";
import { usePane } from "@/state/pane";
import { ChangedFileView, type Run } from "./ChangedFileView";

const GROUPS = ["conflicted", "staged", "unstaged", "secret"] as const;
// A longer list is read by its names first.
const MOST_OPEN = 8;

type Heading = { group: (typeof GROUPS)[number]; count: number };

const idOf = ({ area, path }: Pick<ListedChange, "area" | "path">) => `${area} ${path}`;

function groupOf({ area, secret }: ListedChange) {
  if (secret) return "secret";
  return area === "untracked" ? "unstaged" : area;
}

function grouped(files: ListedChange[]): (Heading | ListedChange)[] {
  return GROUPS.flatMap((group) => {
    const members = files.filter((file) => groupOf(file) === group);
    return members.length > 0 ? [{ group, count: members.length }, ...members] : [];
  });
}

function GroupHeading({ group, count, run }: Heading & { run: Run }) {
  const { t } = useTranslation();
  const { project } = usePane();
  const staged = group === "unstaged";
  return (
    <div className="flex h-8 items-center gap-2 border-b bg-paper-sunken pr-1.5 pl-3 text-xs">
      <h3 className="shrink-0 font-medium">{t(`panes.changes.areas.${group}`)}</h3>
      <span className="flex-1 text-ink-muted tabular-nums">{count}</span>
      {group === "secret" && (
        <span className="truncate pr-1.5 text-ink-muted">{t("panes.changes.secretHint")}</span>
      )}
      {(group === "staged" || group === "unstaged") && (
        <Button
          small
          variant="ghost"
          onClick={() => run(() => call("git.stage_all", { project, staged }))}
        >
          {t(staged ? "panes.changes.stageAll" : "panes.changes.unstageAll")}
        </Button>
      )}
    </div>
  );
}

type Props = {
  listing: ChangeListing;
  counts: LineCount[] | undefined;
  staging: boolean;
  commenting: Commenting;
  run: Run;
};

export function ChangeList({ listing: { files, omitted }, counts, ...shared }: Props) {
  const { t } = useTranslation();
  const { staging, commenting, run } = shared;
  const rows = useMemo(() => (staging ? grouped(files) : files), [files, staging]);
  const countOf = useMemo(() => new Map(counts?.map((each) => [idOf(each), each])), [counts]);
  const outdated = commenting.comments.filter(({ path }) => !files.some((f) => f.path === path));
  return (
    <>
      <VirtualList data={rows} itemSize={33}>
        {(row) =>
          "group" in row ? (
            <GroupHeading key={row.group} {...row} run={run} />
          ) : (
            <ChangedFileView
              key={idOf(row)}
              file={row}
              count={countOf.get(idOf(row))}
              startsOpen={files.length <= MOST_OPEN && !row.secret}
              {...shared}
            />
          )
        }
      </VirtualList>
      {omitted > 0 && (
        <p className="px-3 py-2 text-ink-muted">{t("panes.changes.omitted", { count: omitted })}</p>
      )}
      {outdated.map((comment) => (
        <Comment key={keyOf(comment)} outdated of={comment} write={commenting.write} />
      ))}
    </>
  );
}
