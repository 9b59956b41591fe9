import { Inbox as InboxIcon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { Empty } from "@/components/Feedback";
import { OfflineNotices } from "@/features/machines/OfflineNotices";
import { PromptCard } from "@/features/prompts/OpenPrompt";
import { ActionDialog } from "@/features/shell/ActionDialog";
import { Loaded } from "@/features/shell/Failures";
import { watchWorktrees } from "@/state/board";
import { attempt } from "@/state/controller";
import { useFormat } from "@/state/hooks";
import {
  dismissEndings,
  isOpen,
  type PlacedItem,
  type PlacedJob,
  stopAll,
  useInboxes,
  useInboxItems,
  useInboxJobs,
  useOwnInbox,
} from "@/state/inbox";
import { useApp } from "@/state/store";
import { InboxJobs } from "./InboxJobs";
import { InboxRow } from "./InboxRow";
import { InboxSection } from "./InboxSection";

type GroupProps = {
  title: string;
  items: PlacedItem[];
  action?: ReactNode;
  below?(item: PlacedItem, index: number): ReactNode;
};

function Group({ items, below, ...heading }: GroupProps) {
  return (
    <InboxSection {...heading}>
      {items.map((item, index) => (
        <InboxRow key={`${item.machine} ${item.id}`} item={item}>
          {below?.(item, index)}
        </InboxRow>
      ))}
    </InboxSection>
  );
}

/** What finished, what was refused and what it cost. */
function WhileAway({ items }: { items: PlacedItem[] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const endings = items.flatMap(({ ending }) => ending ?? []);
  if (endings.length === 0) return null;
  const finished = endings.filter(({ outcome }) => outcome === "completed").length;
  const refused = endings.flatMap((ending) => ending.refused).length;
  const priced = endings.flatMap(({ cost }) => cost ?? []);
  const cost = priced.reduce((total, each) => total + each, 0);
  // A card that only ran its checks has no session, and cost nothing.
  const partial = items.some(
    ({ ending, session_id }) => ending?.cost_is_partial || (ending?.cost === null && session_id),
  );
  const figures = [
    ["finished", finished > 0 && format.count(finished)],
    ["unfinished", finished < endings.length && format.count(endings.length - finished)],
    ["refused", refused > 0 && format.count(refused)],
    ["cost", priced.length > 0 && format.cost(cost, partial)],
  ] as const;
  return (
    <section aria-label={t("inbox.away")} className="rounded-xl border bg-paper-sunken px-4 py-3">
      <h3 className="font-medium">{t("inbox.away")}</h3>
      <dl className="mt-1.5 flex flex-wrap gap-x-10 gap-y-2">
        {figures
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt className="text-ink-muted text-xs">{t(`inbox.figures.${name}`)}</dt>
              <dd className="font-medium text-base tabular-nums">{value}</dd>
            </div>
          ))}
      </dl>
    </section>
  );
}

function StopAll({ items, jobs }: { items: PlacedItem[]; jobs: PlacedJob[] }) {
  const { t } = useTranslation();
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button small variant="ghost" onClick={() => setAsking(true)}>
        {t("inbox.stopAll")}
      </Button>
      {asking && (
        <ActionDialog
          danger
          title={t("inbox.stopAllTitle")}
          confirm={t("inbox.stopAll")}
          onClose={() => setAsking(false)}
          action={() => stopAll([...items, ...jobs])}
        >
          {items.length > 0 && <p>{t("inbox.stopAllBody", { count: items.length })}</p>}
          {jobs.length > 0 && <p>{t("inbox.stopAllJobs", { count: jobs.length })}</p>}
        </ActionDialog>
      )}
    </>
  );
}

/** An item's oldest prompt. The next one takes its place once it is answered. */
function firstPrompt({ session_id, machine, prompts: [prompt] }: PlacedItem, index: number) {
  if (!session_id || !prompt) return null;
  return (
    <div className="flex max-h-[70vh] flex-col">
      <PromptCard
        key={prompt.id}
        sessionId={session_id}
        prompt={prompt}
        position={index}
        machine={machine}
      />
    </div>
  );
}

/** As the board does, so that no row says Verified of files that have changed since. */
function useWatchedTasks(items: PlacedItem[]) {
  const shown = useApp(({ local }) => local.machine);
  const ids = items.flatMap(({ card, machine }) =>
    card && machine === shown ? card.project_id : [],
  );
  const projects = [...new Set(ids)].sort().join(" ");
  useEffect(() => {
    const stops = projects.split(" ").filter(Boolean).map(watchWorktrees);
    return () => {
      for (const stop of stops) stop();
    };
  }, [projects]);
}

function Groups() {
  const { t } = useTranslation();
  const items = useInboxItems();
  const jobs = useInboxJobs();
  useWatchedTasks(items);
  if (items.length === 0 && jobs.length === 0) {
    return (
      <Empty icon={InboxIcon} title={t("inbox.empty")}>
        {t("inbox.emptyHint")}
      </Empty>
    );
  }
  // The oldest first, so that a new question moves no card from under the pointer.
  const oldestFirst = items.toSorted((a, b) => a.at - b.at);
  const having = (...states: PlacedItem["state"][]) =>
    states.flatMap((state) => oldestFirst.filter((item) => item.state === state));
  const awaiting = having("ended").filter(({ ending }) => ending?.awaits);
  const ended = having("ended")
    .filter(({ ending }) => !ending?.awaits)
    .reverse();
  const working = having("waiting", "running", "queued");
  const stopAllButton = <StopAll items={items.filter(isOpen)} jobs={jobs} />;
  // The summary moves the cards down when it appears.
  const above = ended.length > 0 ? 1 : 0;
  const dismissAll = (
    <Button small variant="ghost" onClick={() => attempt(dismissEndings(ended))}>
      {t("inbox.dismissAll")}
    </Button>
  );
  return (
    <>
      <WhileAway items={ended} />
      <Group
        title={t("inbox.asking")}
        items={[...having("asking"), ...awaiting]}
        below={(item, index) => firstPrompt(item, index + above)}
      />
      <Group title={t("inbox.working")} items={working} action={stopAllButton} />
      <InboxJobs jobs={jobs} action={working.length === 0 && stopAllButton} />
      <Group title={t("inbox.ended")} items={ended} action={dismissAll} />
    </>
  );
}

export function InboxPage() {
  const { t } = useTranslation();
  const format = useFormat();
  const inbox = useOwnInbox();
  const inboxes = useInboxes();
  const spent = inboxes.reduce((total, [, { day_cost }]) => total + day_cost, 0);
  const partial = inboxes.some(([, each]) => each.day_cost_is_partial);
  return (
    <div className="min-h-0 flex-1 overflow-y-auto [scrollbar-gutter:stable_both-edges]">
      <div className="column space-y-6 pt-8 pb-12">
        <div>
          <div className="flex items-baseline justify-between gap-3">
            <h2 className="font-semibold text-xl tracking-tight">{t("inbox.title")}</h2>
            {spent > 0 && (
              <p className="text-ink-muted text-xs tabular-nums">
                {t("inbox.today", { cost: format.cost(spent, partial) })}
              </p>
            )}
          </div>
          <p className="mt-1 text-ink-muted">{t("inbox.intro")}</p>
        </div>
        <OfflineNotices />
        <Loaded query={inbox}>{() => <Groups />}</Loaded>
      </div>
    </div>
  );
}
