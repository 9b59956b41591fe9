import { type AppEvent, Client } from "@/bridge/client";
import type { Transport } from "@/bridge/transport";

let client: Client;

export function connect(transport: Transport, onEvent: (event: AppEvent) => void) {
  client = new Client(transport, onEvent);
}

export const call: Client["call"] = (method, params) => client.call(method, params);
export const host: Client["host"] = (service, params) => client.host(service, params);

const latestClaims = new Map<string, symbol>();

/** Returns a check that fails once the topic is claimed again: the later request wins. */
export function claim(topic: string): () => boolean {
  const mine = Symbol(topic);
  latestClaims.set(topic, mine);
  return () => latestClaims.get(topic) === mine;
}

/** Fails the topic's open check, and keeps nothing of it. */
export function release(topic: string) {
  latestClaims.delete(topic);
}
