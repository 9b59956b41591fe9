import { ChevronDown, type LucideIcon } from "lucide-react";
import { cx } from "@/lib/cx";
import { Button } from "./Button";
import { type Choice, Menu, MenuChoices } from "./Menu";

type SelectProps<Value> = {
  name: string;
  value: Value;
  choices: Choice<Value>[];
  onChange(value: Value): void;
  /** In place of the chosen value's label. */
  shown?: string;
  icon?: LucideIcon;
  quiet?: boolean;
  className?: string;
};

export function Select<Value extends string>(props: SelectProps<Value>) {
  const { name, value, choices, quiet } = props;
  const chosen = choices.find((choice) => choice.value === value);
  const trigger = (
    <Button
      small={quiet}
      variant={quiet ? "ghost" : "secondary"}
      icon={props.icon ?? chosen?.icon}
      aria-label={`${name}: ${chosen?.label ?? value}`}
      className={cx("min-w-0", !quiet && "w-full px-2.5! font-normal", props.className)}
    >
      <span className="max-w-full flex-1 truncate text-left">{props.shown ?? chosen?.label}</span>
      <ChevronDown className="size-3 text-ink-muted" />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuChoices title={name} value={value} choices={choices} onChange={props.onChange} />
    </Menu>
  );
}
