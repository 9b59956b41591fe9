import { type ComponentProps, useRef } from "react";
import { Dialog } from "@/components/Dialog";
import { reportFailure } from "@/state/controller";
import { useAction } from "@/state/hooks";
import { FailureNotice } from "./Failures";

type Props = Omit<ComponentProps<typeof Dialog>, "onConfirm"> & { action(): Promise<unknown> };

/** Closes once its action has succeeded, and shows why if it has not. */
export function ActionDialog({ action, children, disabled, onClose, ...rest }: Props) {
  const { busy, failure, run } = useAction();
  const closed = useRef(false);

  function close() {
    // A second time, it might close a dialog that was opened since.
    if (!closed.current) onClose();
    closed.current = true;
  }

  function fail(error: unknown) {
    if (!closed.current) throw error;
    reportFailure(error);
  }

  return (
    <Dialog
      {...rest}
      disabled={disabled || busy}
      onClose={close}
      onConfirm={() => run(() => action().then(close, fail))}
    >
      {children}
      <FailureNotice failure={failure} />
    </Dialog>
  );
}
