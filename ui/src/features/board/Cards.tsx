import { useQuery } from "@tanstack/react-query";
import { Flag, Plus, Search, SquareKanban, Tag } from "lucide-react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import type { BoardProject, Card } from "@/bridge";
import { Button } from "@/components/Button";
import { Empty, Notice } from "@/components/Feedback";
import { Input } from "@/components/Field";
import { Select } from "@/components/Select";
import { priorityChoices } from "@/features/cards/marks";
import { useDebounced } from "@/lib/hooks";
import { inert } from "@/lib/inert";
import {
  COLUMNS,
  columnsOf,
  type Filter,
  locateRepository,
  matcher,
  NO_FILTER,
  setView,
  showDialog,
  useBoard,
} from "@/state/board";
import { attempt } from "@/state/controller";
import { listQuery } from "@/state/queries";
import { Lanes } from "./Lanes";

type Props = { project: BoardProject; cards: Record<string, Card> };

function NewTaskButton() {
  const { t } = useTranslation();
  return (
    <Button
      variant="primary"
      icon={Plus}
      onClick={() => showDialog({ kind: "newTask", column: "todo" })}
    >
      <span className="@max-lg:sr-only">{t("board.newTask")}</span>
    </Button>
  );
}

function Toolbar({ cards, filter }: Pick<Props, "cards"> & { filter: Filter }) {
  const { t } = useTranslation();
  // A hidden card that was to have the focus must not take it from the filter that reveals it.
  const change = (fields: Partial<Filter>) =>
    setView({ filter: { ...filter, ...fields }, focusing: null });
  const labels = useMemo(
    () => [...new Set(Object.values(cards).flatMap((card) => card.labels))].sort(),
    [cards],
  );
  const any = { value: "" as const, label: t("board.any") };
  return (
    <div className="@container flex shrink-0 flex-wrap items-center gap-1.5 px-3 py-2.5">
      <div className="relative min-w-20 max-w-52 flex-1">
        <Search className="absolute top-2 left-2.5 text-ink-muted" />
        <Input
          data-main-input
          aria-label={t("board.filter")}
          placeholder={t("board.filter")}
          className="pl-8"
          value={filter.text}
          onChange={(event) => change({ text: event.target.value })}
        />
      </div>
      {(labels.length > 0 || filter.label) && (
        <Select
          quiet
          icon={Tag}
          name={t("board.label")}
          className={filter.label ? "max-w-40 text-clay!" : undefined}
          shown={inert(filter.label ?? t("board.label"))}
          value={filter.label ?? ""}
          choices={[any, ...labels.map((value) => ({ value, label: inert(value) }))]}
          onChange={(label) => change({ label: label || null })}
        />
      )}
      <Select
        quiet
        icon={Flag}
        name={t("board.priority")}
        className={filter.priority ? "text-clay!" : undefined}
        shown={filter.priority ? undefined : t("board.priority")}
        value={filter.priority ?? ""}
        choices={[any, ...priorityChoices(t)]}
        onChange={(priority) => change({ priority: priority || null })}
      />
      <div className="ml-auto">
        <NewTaskButton />
      </div>
    </div>
  );
}

function MissingRepositories({ project }: Pick<Props, "project">) {
  const { t } = useTranslation();
  return project.repositories
    .filter(({ exists }) => !exists)
    .map(({ id, checkout, common_dir }) => (
      <div key={id} className="px-3 pt-2.5">
        <Notice
          tone="warning"
          actions={
            <Button small onClick={() => attempt(locateRepository(project.id, id))}>
              {t("board.locate")}
            </Button>
          }
        >
          {t("board.repositoryMissing", { path: inert(checkout ?? common_dir) })}
        </Notice>
      </div>
    ));
}

export function Cards({ project, cards }: Props) {
  const { t } = useTranslation();
  const filter = useBoard(({ view }) => view.filter);
  const moves = useBoard(({ data }) => data.moves);
  const text = filter.text.trim();
  const searched = useDebounced(text, 120);
  const found = useQuery(
    listQuery("board.find", searched ? { project_id: project.id, text: searched } : null),
  );
  const described = searched === text && !found.isFetching ? found.data : undefined;
  const columns = useMemo(
    () => columnsOf(cards, moves, matcher(filter, described ?? [])),
    [cards, moves, filter, described],
  );
  const nothingShown = COLUMNS.every((column) => columns[column].length === 0);
  return (
    <>
      <MissingRepositories project={project} />
      {nothingShown && Object.keys(cards).length === 0 ? (
        <div className="grid flex-1 place-items-center overflow-y-auto">
          <Empty icon={SquareKanban} title={t("board.noTasks")}>
            <p className="mb-4">{t("board.noTasksBody")}</p>
            <NewTaskButton />
          </Empty>
        </div>
      ) : (
        <>
          <Toolbar cards={cards} filter={filter} />
          {nothingShown && described ? (
            <Empty icon={Search} title={t("board.noMatches")}>
              <Button className="mt-2" onClick={() => setView({ filter: NO_FILTER })}>
                {t("board.clearFilter")}
              </Button>
            </Empty>
          ) : (
            <Lanes columns={columns} />
          )}
        </>
      )}
    </>
  );
}
