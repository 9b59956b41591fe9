/** News that only the Inbox brings: that of rooms, and of machines that are not shown. */

import { useEffect, useRef } from "react";
import type { InboxItem } from "@/bridge";
import { i18next } from "@/lib/i18n";
import { inert } from "@/lib/inert";
import { isCapped } from "./caps";
import { notifyUser } from "./controller/toasts";
import { needsUser, useInboxes } from "./inbox";
import { machineOf } from "./machines";
import { current } from "./store";

function announce(machine: string, { title, ending, room_id, session_id }: InboxItem) {
  const { mode, board, inbox, machine: shown } = current().local;
  const outcome = ending && isCapped(ending.problem?.code) ? "capped" : ending?.outcome;
  const status = ending?.awaits ?? (ending?.verified ? "verified" : (outcome ?? "asking"));
  const words = { title: inert(title), body: i18next.t(`inbox.status.${status}`) };
  if (machine !== shown) {
    const name = machineOf(machine)?.name ?? i18next.t("machines.home");
    notifyUser(session_id, { ...words, body: `${words.body} · ${name}` }, inbox);
  } else if (room_id && ending) {
    const inRoom =
      mode === "board" && board.page === "rooms" && (board.roomId ?? room_id) === room_id;
    notifyUser(null, words, inbox || inRoom);
  }
}

export function useInboxNews() {
  const inboxes = useInboxes();
  const known = useRef(new Map(inboxes));
  useEffect(() => {
    for (const [machine, { items }] of inboxes) {
      const before = known.current.get(machine)?.items;
      const isNew = ({ id, state, at }: InboxItem) =>
        before?.every(
          (each) => each.id !== id || each.state !== state || (state === "ended" && each.at !== at),
        );
      for (const item of items.filter(needsUser).filter(isNew)) announce(machine, item);
    }
    known.current = new Map(inboxes);
  }, [inboxes]);
}
