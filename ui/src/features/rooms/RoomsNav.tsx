import { Hash, Pin, PinOff, Plus, Trash2, Users } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { RoomStatus } from "@/bridge";
import { IconButton } from "@/components/Button";
import { Spinner } from "@/components/Feedback";
import { MenuItem } from "@/components/Menu";
import { ActionDialog } from "@/features/shell/ActionDialog";
import { NavHeading, NavItem } from "@/features/sidebar/NavItem";
import { StateMark } from "@/features/sidebar/SessionItem";
import { showRoom, showTeammates } from "@/state/board";
import { attempt } from "@/state/controller";
import {
  configureRoom,
  deleteRoom,
  useOpenRoom,
  useRooms,
  useTeammate,
  useTeammates,
} from "@/state/rooms";
import { useApp } from "@/state/store";
import { usePreview } from "./EventLine";
import { Avatar, useAsking, useRoomName } from "./people";
import { RoomDialog } from "./RoomDialog";

const unreadIn = ({ room }: RoomStatus) => room.head - room.read;

function Unread({ count }: { count: number }) {
  const { t } = useTranslation();
  if (count === 0) return null;
  return (
    <span
      title={t("rooms.unread", { count })}
      className="min-w-4.5 rounded-full bg-line-strong px-1.25 text-center font-medium text-[11px] text-ink tabular-nums leading-4.5"
    >
      {count > 99 ? "99+" : count}
    </span>
  );
}

function RoomItem({ status, selected }: { status: RoomStatus; selected: boolean }) {
  const { t } = useTranslation();
  const { room, last, duties } = status;
  const [name, partner, preview] = [useRoomName(room), useTeammate(room.lead), usePreview(last)];
  const [deleting, setDeleting] = useState(false);
  const asking = useAsking(duties);
  const asks = asking.length > 0;
  const working = useTeammates()
    .filter(({ teammate }) => (asks ? asking : duties).some((d) => d.teammate_id === teammate.id))
    .map(({ teammate }) => teammate.name);
  const items = (
    <>
      <MenuItem
        icon={room.pinned ? PinOff : Pin}
        onSelect={() => attempt(configureRoom({ room_id: room.id, pinned: !room.pinned }))}
      >
        {t(room.pinned ? "rooms.unpin" : "rooms.pin")}
      </MenuItem>
      {room.kind !== "main" && (
        <MenuItem danger icon={Trash2} onSelect={() => setDeleting(true)}>
          {t("common.delete")}
        </MenuItem>
      )}
    </>
  );
  const mark = room.kind === "direct" ? <Avatar small teammate={partner} /> : <Hash />;
  return (
    <li data-room={name} className="*:h-auto">
      <NavItem
        mark={asks ? <StateMark state="waiting" /> : working.length > 0 ? <Spinner /> : mark}
        selected={selected}
        className="min-h-7.5 py-1"
        trailing={<Unread count={unreadIn(status)} />}
        menu={{ label: t("sidebar.actionsFor", { name }), items }}
        onClick={() => showRoom(room.id)}
      >
        <span className="flex items-center gap-1.5">
          <span className="truncate">{name}</span>
          {room.pinned && (
            <Pin aria-label={t("rooms.pinned")} className="size-2.5! text-ink-muted" />
          )}
        </span>
        <span className="block truncate font-normal text-ink-muted text-xs">
          {working.length > 0
            ? t(asks ? "rooms.asking" : "rooms.atWork", { names: working.join(", ") })
            : preview}
        </span>
      </NavItem>
      {deleting && (
        <ActionDialog
          danger
          title={t("rooms.deleteTitle", { name })}
          confirm={t("common.delete")}
          action={() => deleteRoom(room.id)}
          onClose={() => setDeleting(false)}
        >
          <p>{t("rooms.deleteBody")}</p>
        </ActionDialog>
      )}
    </li>
  );
}

const usePage = () => useApp(({ local }) => (local.inbox ? null : local.board.page));

/** The open project's rooms, below its entry. */
export function RoomsNav({ projectId }: { projectId: string }) {
  const { t } = useTranslation();
  const [page, rooms, open] = [usePage(), useRooms().data?.rooms ?? [], useOpenRoom()];
  const [creating, setCreating] = useState(false);
  const add = (
    <IconButton small icon={Plus} label={t("rooms.new")} onClick={() => setCreating(true)} />
  );
  return (
    <div className="mb-2 ml-3.5 border-l pl-1.5 *:first:mt-0">
      <NavHeading action={add}>{t("rooms.title")}</NavHeading>
      <ul aria-label={t("rooms.title")} className="space-y-px">
        {rooms.map((status) => (
          <RoomItem
            key={status.room.id}
            status={status}
            selected={page === "rooms" && status === open}
          />
        ))}
      </ul>
      {creating && <RoomDialog projectId={projectId} onClose={() => setCreating(false)} />}
    </div>
  );
}

export function TeammatesNav() {
  const { t } = useTranslation();
  const selected = usePage() === "teammates";
  return (
    <NavItem
      mark={<Users className={selected ? "text-clay" : undefined} />}
      selected={selected}
      onClick={showTeammates}
    >
      {t("teammates.title")}
    </NavItem>
  );
}
