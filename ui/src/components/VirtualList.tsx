import type { Ref } from "react";
import {
  type CustomContainerComponentProps,
  Virtualizer,
  type VirtualizerHandle,
  type VirtualizerProps,
} from "virtua";

export type ListHandle = VirtualizerHandle;

/** virtua turns the pointer off during any scroll, which loses clicks in a list that moves itself. */
function Container({ style, ...rest }: CustomContainerComponentProps) {
  return <div style={{ ...style, pointerEvents: undefined }} {...rest} />;
}

/** A list that renders only the rows in sight. */
export function VirtualList<Row>(props: VirtualizerProps<Row> & { ref?: Ref<ListHandle> }) {
  return <Virtualizer as={Container} {...props} />;
}
