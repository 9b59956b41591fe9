export * from "./columns";
export * from "./controller";
export * from "./navigation";
export type { Slot } from "./reducer";
export { closeDialog, setView, showDialog, type TaskFields, useAwaited, useBoard } from "./store";
