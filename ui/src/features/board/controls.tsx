import { ChevronDown, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Button } from "@/components/Button";
import { CONTROL } from "@/components/Field";
import { type Choice, Menu, MenuChoices } from "@/components/Menu";
import { EffortPicker, ModelPicker, ModePicker } from "@/features/composer/Pickers";
import { type Pane, PaneContext } from "@/features/conversation/pane";
import { cx } from "@/lib/cx";
import { hasCommandKey, isComposing } from "@/lib/keys";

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

export function Captioned({ caption, children }: { caption: string; children: ReactNode }) {
  return (
    <div className="min-w-0 space-y-1">
      <p className="font-medium text-ink">{caption}</p>
      {children}
    </div>
  );
}

/** Enter makes a new line; with the command key it submits the form. */
export function TextArea({ className, ...rest }: ComponentProps<"textarea">) {
  return (
    <textarea
      spellCheck={false}
      className={cx(CONTROL, "block max-h-64 w-full resize-y py-1.5", className)}
      onKeyDown={(event) => {
        if (event.key === "Enter" && hasCommandKey(event) && !isComposing(event)) {
          event.currentTarget.form?.requestSubmit();
        }
      }}
      {...rest}
    />
  );
}

export function AreaField({
  label,
  hint,
  ...rest
}: ComponentProps<"textarea"> & { label: string; hint?: string }) {
  return (
    <Captioned caption={label}>
      <TextArea aria-label={label} aria-description={hint} {...rest} />
      {hint && <p className="text-ink-muted text-xs">{hint}</p>}
    </Captioned>
  );
}

const NEW_SESSION: Pane = { project: "", sessionId: null, key: "board", readOnly: false };

/** The composer's pickers: a task starts with what a new session would. */
export function AgentChoices() {
  return (
    <PaneContext value={NEW_SESSION}>
      <div className="-mx-2 flex flex-wrap items-center">
        <ModelPicker />
        <EffortPicker />
        <ModePicker />
      </div>
    </PaneContext>
  );
}
