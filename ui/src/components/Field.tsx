import { RadioGroup, Switch as SwitchPrimitive } from "radix-ui";
import { type ComponentProps, type ReactNode, useId } from "react";
import { cx } from "@/lib/cx";
import { hasCommandKey, isComposing } from "@/lib/keys";
import type { Choice } from "./Menu";

export const CONTROL =
  "rounded-md border border-line-strong bg-surface px-2.5 text-ink focus-visible:-outline-offset-1 aria-invalid:border-status-danger";

export function Input({ className, ...rest }: ComponentProps<"input">) {
  return (
    <input
      spellCheck={false}
      autoComplete="off"
      className={cx(CONTROL, "h-7.5 w-full min-w-0", className)}
      {...rest}
    />
  );
}

/** `error` says why the text cannot be used. */
type FieldProps = { label: string; hint?: string; error?: string | false };

function FieldError({ error }: Pick<FieldProps, "error">) {
  return (
    error && (
      <p role="alert" className="text-status-danger text-xs">
        {error}
      </p>
    )
  );
}

export function Field({ label, hint, error, ...rest }: ComponentProps<"input"> & FieldProps) {
  const id = useId();
  return (
    <div className="space-y-1">
      <label htmlFor={id} className="block font-medium text-ink">
        {label}
      </label>
      <Input
        id={id}
        aria-invalid={Boolean(error)}
        aria-describedby={hint && `${id}-hint`}
        {...rest}
      />
      {hint && (
        <p id={`${id}-hint`} className="text-ink-muted text-xs">
          {hint}
        </p>
      )}
      <FieldError error={error} />
    </div>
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
  error,
  ...rest
}: ComponentProps<"textarea"> & FieldProps) {
  return (
    <Captioned caption={label}>
      <TextArea
        aria-label={label}
        aria-invalid={Boolean(error)}
        aria-description={hint}
        {...rest}
      />
      {hint && <p className="text-ink-muted text-xs">{hint}</p>}
      <FieldError error={error} />
    </Captioned>
  );
}

/** A checkbox or a radio button with its label. */
export function Tick({ children, type = "checkbox", ...rest }: ComponentProps<"input">) {
  return (
    <label className="flex min-h-7 items-center gap-2.5 text-ink has-disabled:text-ink-muted">
      <input type={type} className="size-3.5 shrink-0" {...rest} />
      {children}
    </label>
  );
}

export function Switch(props: { label: string; checked: boolean; onChange(on: boolean): void }) {
  return (
    <SwitchPrimitive.Root
      aria-label={props.label}
      checked={props.checked}
      onCheckedChange={props.onChange}
      className="h-4.5 w-8 shrink-0 rounded-full bg-line-strong p-0.5 data-[state=checked]:bg-clay"
    >
      <SwitchPrimitive.Thumb className="block size-3.5 rounded-full bg-surface shadow-card transition-transform data-[state=checked]:translate-x-3.5" />
    </SwitchPrimitive.Root>
  );
}

export function Segmented<Value extends string>(props: {
  label: string;
  value: Value;
  choices: Choice<Value>[];
  onChange(value: Value): void;
}) {
  return (
    <RadioGroup.Root
      aria-label={props.label}
      value={props.value}
      onValueChange={(value) => props.onChange(value as Value)}
      className="flex w-fit max-w-full rounded-lg bg-paper-hover p-0.5"
    >
      {props.choices.map(({ value, label, icon: Icon }) => (
        <RadioGroup.Item
          key={value}
          value={value}
          className="flex h-6.5 min-w-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md px-2.5 text-ink-soft data-[state=checked]:bg-surface data-[state=checked]:text-clay-strong data-[state=checked]:shadow-card data-[state=checked]:ring-1 data-[state=checked]:ring-line-strong"
        >
          {Icon && <Icon />}
          {label}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  );
}

export function Badge({ children }: { children: ReactNode }) {
  return (
    <span className="shrink-0 rounded border px-1.5 font-normal font-sans text-[11px] text-ink-muted leading-4">
      {children}
    </span>
  );
}
