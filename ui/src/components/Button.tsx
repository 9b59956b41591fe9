import { Check, Copy, type LucideIcon } from "lucide-react";
import { Tooltip } from "radix-ui";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { cx } from "@/lib/cx";

const VARIANTS = {
  primary: "bg-clay text-clay-ink enabled:hover:bg-clay-strong",
  secondary: "border border-line-strong bg-surface text-ink enabled:hover:bg-paper-hover",
  danger:
    "border border-status-danger/50 bg-surface text-status-danger enabled:hover:bg-status-danger-soft",
  ghost:
    "text-ink-muted enabled:hover:bg-paper-hover enabled:hover:text-ink data-[state=open]:bg-paper-hover",
};
const BASE =
  "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium disabled:opacity-45";

type ButtonProps = ComponentProps<"button"> & {
  variant?: keyof typeof VARIANTS;
  small?: boolean;
  icon?: LucideIcon;
};

export function Button({
  variant = "secondary",
  small,
  icon: Icon,
  className,
  children,
  ...rest
}: ButtonProps) {
  const size = small ? "h-6 px-2 text-xs" : "h-7.5 px-3";
  return (
    <button type="button" className={cx(BASE, VARIANTS[variant], size, className)} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function Tip({ text, children }: { text: ReactNode; children: ReactNode }) {
  return (
    <Tooltip.Root>
      <Tooltip.Trigger asChild>{children}</Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content
          sideOffset={6}
          collisionPadding={8}
          className="z-50 max-w-80 rounded-md bg-ink px-2 py-1 text-paper text-xs"
        >
          {text}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}

type IconButtonProps = ButtonProps & { icon: LucideIcon; label: string; keys?: string };

export function IconButton({
  variant = "ghost",
  small,
  icon: Icon,
  label,
  keys,
  className,
  ...rest
}: IconButtonProps) {
  return (
    <Tip text={keys ? `${label} · ${keys}` : label}>
      <button
        type="button"
        aria-label={label}
        className={cx(BASE, VARIANTS[variant], small ? "size-6" : "size-7.5", className)}
        {...rest}
      >
        <Icon className={small ? undefined : "size-4"} />
      </button>
    </Tip>
  );
}

export function CopyButton({ text }: { text: string }) {
  const { t } = useTranslation();
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <IconButton
      small
      icon={copied ? Check : Copy}
      label={t(copied ? "common.copied" : "common.copy")}
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
    />
  );
}

export function Keys({ children }: { children: ReactNode }) {
  return (
    <span aria-hidden className="font-normal text-[11px]">
      {children}
    </span>
  );
}
