import { Ellipsis } from "lucide-react";
import { type ComponentProps, type ReactNode, useDeferredValue, useState } from "react";
import { Button } from "@/components/Button";
import { Menu } from "@/components/Menu";
import { cx } from "@/lib/cx";

type Props = ComponentProps<"button"> & {
  mark: ReactNode;
  selected?: boolean;
  keys?: string;
  trailing?: ReactNode;
  menu?: { label: string; items: ReactNode; onCloseAutoFocus?(event: Event): void };
};

export function NavItem({
  mark,
  selected,
  keys,
  trailing,
  menu,
  children,
  className,
  ...rest
}: Props) {
  // A menu takes longer to mount than its row, and shows only under the pointer.
  const hasMenu = useDeferredValue(true, false);
  const [isMenuOpen, setMenuOpen] = useState(false);
  return (
    <div
      className={cx(
        "group flex h-7.5 shrink-0 items-center rounded-md hover:bg-paper-hover",
        selected ? "bg-paper-hover font-medium text-ink" : "text-ink-soft",
      )}
    >
      <button
        type="button"
        aria-current={selected || undefined}
        className={cx(
          "flex h-full min-w-0 flex-1 items-center gap-2 rounded-md px-2 text-left -outline-offset-2",
          className,
        )}
        onContextMenu={(event) => {
          event.preventDefault();
          setMenuOpen(true);
        }}
        {...rest}
      >
        <span className="grid w-3.5 shrink-0 place-items-center text-ink-muted">{mark}</span>
        <span className="flex-1 truncate">{children}</span>
        {trailing}
        {keys && (
          <span aria-hidden className="text-[11px] text-ink-muted">
            {keys}
          </span>
        )}
      </button>
      {menu && hasMenu && (
        <span className="not-group-hover:not-group-has-focus-visible:not-focus-within:not-has-data-[state=open]:sr-only flex pr-0.5">
          <Menu
            open={isMenuOpen}
            onOpenChange={setMenuOpen}
            onCloseAutoFocus={menu.onCloseAutoFocus}
            trigger={<Button small variant="ghost" icon={Ellipsis} aria-label={menu.label} />}
          >
            {menu.items}
          </Menu>
        </span>
      )}
    </div>
  );
}

export function NavHeading({ children, action }: { children: ReactNode; action?: ReactNode }) {
  return (
    <div className="mt-3 flex h-7 shrink-0 items-center justify-between pl-2">
      <h2 className="font-medium text-ink-muted text-xs">{children}</h2>
      {action}
    </div>
  );
}
