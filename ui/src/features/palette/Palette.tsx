import { MessageSquare, Search, SearchX } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { SearchHit } from "@/bridge";
import { CENTRED, Modal, ModalTitle } from "@/components/Dialog";
import { Empty, Loading } from "@/components/Feedback";
import { type Option, OptionList, useOptionList } from "@/components/OptionList";
import { FailureNotice } from "@/features/shell/Failures";
import { useDebounced } from "@/lib/hooks";
import { inert } from "@/lib/inert";
import { shortcut } from "@/lib/keys";
import { splitPath } from "@/lib/paths";
import { attempt, closeOverlay, openMessage, openSession, queries } from "@/state/controller";
import { useFormat, useQuery } from "@/state/hooks";
import { sessionsOf } from "@/state/selectors";
import { useApp } from "@/state/store";
import { useCommands } from "./commands";

const MOST_SESSIONS = 6;

function Hit({ hit }: { hit: SearchHit }) {
  const format = useFormat();
  return (
    <div className="min-w-0 flex-1 py-0.5">
      <p className="flex gap-3 text-ink-muted text-xs">
        <span className="flex-1 truncate">
          {inert(`${splitPath(hit.project).name} / ${hit.title}`)}
        </span>
        {format.instant(hit.at)}
      </p>
      <p className="wrap-anywhere line-clamp-2">
        {inert(hit.before)}
        <mark className="rounded-xs bg-clay-soft font-medium text-clay-strong">
          {inert(hit.match)}
        </mark>
        {inert(hit.after)}
      </p>
    </div>
  );
}

export function Palette({ searchOnly }: { searchOnly: boolean }) {
  const { t } = useTranslation();
  const [text, setText] = useState("");
  const settled = useDebounced(text, 120);
  const hits = useQuery(queries.search, settled);
  const commands = useCommands();
  const sessions = useApp((state) => state.stored.sessions);
  const project = useApp((state) => state.local.project);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (label: string) => words.every((word) => label.toLowerCase().includes(word));
  const closing = (action: () => unknown) => () => {
    closeOverlay();
    action();
  };

  const options: Option[] = [
    ...commands
      .filter(({ id, label }) => !searchOnly && matches(`${label} ${id}`))
      // Commands that only pick a setting would bury the rest until they are asked for.
      .filter(({ id }) => words.length > 0 || !id.includes(" "))
      .map(({ id, label, icon: Icon, key, run }) => ({
        id,
        group: t("palette.commands"),
        choose: closing(run),
        content: (
          <>
            <Icon className="text-ink-muted" />
            <span className="flex-1 truncate">{label}</span>
            {key && <span className="text-ink-muted text-xs">{shortcut(key.toUpperCase())}</span>}
          </>
        ),
      })),
    ...sessionsOf(sessions, project)
      .filter(({ title }) => matches(title))
      .slice(0, MOST_SESSIONS)
      .map((session) => ({
        id: session.id,
        group: t("sidebar.sessions"),
        choose: closing(() => openSession(session)),
        content: (
          <>
            <MessageSquare className="text-ink-muted" />
            <span className="truncate">{inert(session.title)}</span>
          </>
        ),
      })),
    ...(words.length > 0 ? (hits.data ?? []) : []).map((hit) => ({
      id: `${hit.session_id} ${hit.entry_id}`,
      group: t("palette.messages"),
      choose: closing(() => attempt(openMessage(hit.session_id, hit.entry_id, hit.position))),
      content: <Hit hit={hit} />,
    })),
  ];
  const list = useOptionList(options, text);
  const title = t(searchOnly ? "command.search" : "palette.placeholder");
  const searching = hits.loading || settled !== text;

  return (
    <Modal onClose={closeOverlay} className={`${CENTRED} max-w-xl`}>
      <ModalTitle className="sr-only">{title}</ModalTitle>
      <div className="flex shrink-0 items-center gap-2.5 border-b px-3.5">
        <Search className="size-4 text-ink-muted" />
        <input
          data-autofocus
          role="combobox"
          aria-expanded={options.length > 0}
          aria-label={title}
          placeholder={title}
          spellCheck={false}
          maxLength={200}
          value={text}
          {...list.inputProps}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => list.handleKey(event)}
          className="h-11.5 flex-1 bg-transparent text-base outline-none"
        />
      </div>
      <OptionList list={list} label={t("palette.results")} />
      {hits.failure ? (
        <div className="p-3">
          <FailureNotice failure={hits.failure} onRetry={hits.reload} />
        </div>
      ) : (
        options.length === 0 &&
        (searching ? (
          <Loading />
        ) : (
          <Empty
            icon={words.length > 0 ? SearchX : Search}
            title={t(words.length > 0 ? "palette.nothing" : "palette.hint")}
          />
        ))
      )}
    </Modal>
  );
}
