import { Check, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";
import { cx } from "@/lib/cx";

export const FLOATING = "z-50 rounded-lg border border-line-strong bg-surface shadow-float";
const ITEM =
  "flex cursor-default select-none gap-2 rounded-md px-2 py-1.5 outline-none data-highlighted:bg-paper-hover";

type MenuProps = ComponentProps<typeof DropdownMenu.Content> &
  Pick<ComponentProps<typeof DropdownMenu.Root>, "open" | "onOpenChange"> & { trigger: ReactNode };

export function Menu({
  trigger,
  open,
  onOpenChange,
  className,
  onCloseAutoFocus,
  ...rest
}: MenuProps) {
  /** This comes a moment after the menu has closed, when the focus may have a new place. */
  function returnFocus(event: Event) {
    onCloseAutoFocus?.(event);
    if (document.activeElement !== document.body) event.preventDefault();
  }
  return (
    <DropdownMenu.Root modal={false} open={open} onOpenChange={onOpenChange}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="start"
          sideOffset={4}
          collisionPadding={8}
          loop
          onCloseAutoFocus={returnFocus}
          className={cx(
            FLOATING,
            "max-h-(--radix-dropdown-menu-content-available-height) min-w-44 max-w-88 animate-fade overflow-y-auto p-1 outline-none",
            className,
          )}
          {...rest}
        />
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

type ItemProps = { icon?: LucideIcon; danger?: boolean; onSelect(): void; children: ReactNode };

export function MenuItem({ icon: Icon, danger, onSelect, children }: ItemProps) {
  return (
    <DropdownMenu.Item
      onSelect={onSelect}
      className={cx(ITEM, "items-center", danger && "text-status-danger")}
    >
      {Icon && <Icon className={danger ? undefined : "text-ink-muted"} />}
      {children}
    </DropdownMenu.Item>
  );
}

export function MenuSeparator() {
  return <DropdownMenu.Separator className="-mx-1 my-1 border-t" />;
}

export type Choice<Value> = { value: Value; label: string; hint?: string; icon?: LucideIcon };

export function MenuChoices<Value extends string>(props: {
  title: string;
  value: Value;
  choices: Choice<Value>[];
  onChange(value: Value): void;
}) {
  return (
    <DropdownMenu.RadioGroup value={props.value} aria-label={props.title}>
      <DropdownMenu.Label className="px-2 pt-1 pb-0.5 text-ink-muted text-xs">
        {props.title}
      </DropdownMenu.Label>
      {props.choices.map(({ value, label, hint, icon: Icon }) => (
        <DropdownMenu.RadioItem
          key={value}
          value={value}
          onSelect={() => props.onChange(value)}
          className={ITEM}
        >
          {Icon && <Icon className="mt-0.75 text-ink-muted" />}
          <span className="min-w-0 flex-1">
            <span className="block truncate">{label}</span>
            {hint && <span className="block text-ink-muted text-xs">{hint}</span>}
          </span>
          <Check className={cx("mt-0.75 text-clay", value !== props.value && "invisible")} />
        </DropdownMenu.RadioItem>
      ))}
    </DropdownMenu.RadioGroup>
  );
}
