export * from "./failure";
export type * from "./protocol.generated";
export { PROTOCOL_VERSION } from "./protocol.generated";
