import type { ComponentProps } from "react";
import { Dialog } from "@/components/Dialog";
import { useAction } from "@/state/hooks";
import { FailureNotice } from "./Failures";

type Props = Omit<ComponentProps<typeof Dialog>, "onConfirm"> & { action(): Promise<unknown> };

/** Closes once its action has succeeded, and shows why if it has not. */
export function ActionDialog({ action, children, disabled, ...rest }: Props) {
  const { busy, failure, run } = useAction();
  return (
    <Dialog
      {...rest}
      disabled={disabled || busy}
      onConfirm={() => run(() => action().then(rest.onClose))}
    >
      {children}
      <FailureNotice failure={failure} />
    </Dialog>
  );
}
