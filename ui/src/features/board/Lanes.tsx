import {
  type CollisionDetection,
  DndContext,
  type DragMoveEvent,
  DragOverlay,
  PointerSensor,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import { type KeyboardEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Card, Column } from "@/bridge";
import { cx } from "@/lib/cx";
import {
  COLUMNS,
  type Columns,
  type Direction,
  moveCard,
  neighbour,
  type Slot,
  setView,
  stepFrom,
  useBoard,
} from "@/state/board";
import { Lane } from "./Lane";
import { CARD, CardFace, KEYS_HINT_ID } from "./TaskCard";

const ARROWS: Record<string, Direction> = {
  ArrowUp: "up",
  ArrowDown: "down",
  ArrowLeft: "left",
  ArrowRight: "right",
};
const DRAG_AFTER = { activationConstraint: { distance: 5 } };
const QUIET = () => undefined;
/** The board says where a card went in its own words, and has its own keys. */
const SILENT = {
  screenReaderInstructions: { draggable: "" },
  announcements: { onDragStart: QUIET, onDragOver: QUIET, onDragEnd: QUIET, onDragCancel: QUIET },
};

/** Asks the page itself, as rows come and go while a column scrolls under the pointer. */
const slotUnderPointer: CollisionDetection = ({ pointerCoordinates: at }) => {
  const lane = at && document.elementsFromPoint(at.x, at.y).find((e) => e.matches("[data-column]"));
  if (!(lane instanceof HTMLElement && at)) return [];
  const below = [...lane.querySelectorAll<HTMLElement>("[data-card]")].find((card) => {
    const { top, height } = card.getBoundingClientRect();
    return at.y < top + height / 2;
  });
  const slot: Slot = { column: lane.dataset.column as Column, before: below?.dataset.card ?? null };
  return [{ id: slot.column, data: { slot } }];
};

const slotOf = ({ collisions }: DragMoveEvent): Slot | null => collisions?.[0]?.data?.slot ?? null;

function showDrop(drop: Slot | null) {
  const shown = useBoard.getState().view.drop;
  if (drop?.column !== shown?.column || drop?.before !== shown?.before) setView({ drop });
}

export function Lanes({ columns }: { columns: Columns }) {
  const { t } = useTranslation();
  const sensors = useSensors(useSensor(PointerSensor, DRAG_AFTER));
  const [dragged, setDragged] = useState<Card>();
  const [news, setNews] = useState("");
  const find = (id: unknown) => COLUMNS.flatMap((each) => columns[each]).find((c) => c.id === id);

  function move(card: Card, slot: Slot) {
    void moveCard(card.id, slot);
    const others = columns[slot.column].filter(({ id }) => id !== card.id);
    const row = others.findIndex(({ id }) => id === slot.before) + 1 || others.length + 1;
    setNews(t("board.moved", { id: card.id, column: t(`board.columns.${slot.column}`), row }));
  }

  function endDrag(slot: Slot | null) {
    if (dragged && slot && slot.before !== dragged.id) move(dragged, slot);
    setDragged(undefined);
    showDrop(null);
  }

  function onKeyDown(event: KeyboardEvent) {
    const direction = ARROWS[event.key];
    const row = (event.target as HTMLElement).closest<HTMLElement>("[data-card]");
    const card =
      direction && row && (find(useBoard.getState().view.focusing) ?? find(row.dataset.card));
    if (!card) return;
    event.preventDefault();
    const slot = event.shiftKey && stepFrom(columns, card, direction);
    if (slot) move(card, slot);
    const next = event.shiftKey ? card : neighbour(columns, card, direction);
    if (next) setView({ focusing: next.id });
  }

  return (
    <DndContext
      sensors={sensors}
      accessibility={SILENT}
      collisionDetection={slotUnderPointer}
      onDragStart={({ active }) => setDragged(find(active.id))}
      onDragMove={(event) => showDrop(slotOf(event))}
      onDragEnd={(event) => endDrag(slotOf(event))}
      onDragCancel={() => endDrag(null)}
    >
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the cards. */}
      <div onKeyDown={onKeyDown} className="flex min-h-0 flex-1 gap-2 overflow-x-auto px-3 pb-3">
        {COLUMNS.map((column) => (
          <Lane key={column} column={column} cards={columns[column]} />
        ))}
      </div>
      <DragOverlay dropAnimation={null} className="cursor-grabbing px-1.5 py-0.75">
        {dragged && (
          <div className={cx(CARD, "border-line-strong opacity-75 shadow-float")}>
            <CardFace card={dragged} />
          </div>
        )}
      </DragOverlay>
      <p id={KEYS_HINT_ID} hidden>
        {t("board.keys")}
      </p>
      <p role="status" className="sr-only">
        {news}
      </p>
    </DndContext>
  );
}
