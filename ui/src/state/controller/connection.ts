import { CommandError } from "@/bridge";
import { type AppEvent, Client } from "@/bridge/client";
import { splitByMachine, type Transport } from "@/bridge/transport";
import { HOME } from "../local";
import { linkOf, machineOf } from "../machines";
import { current } from "../store";

const BRIEF_MS = 1000;
const POLL_MS = 20;

const clients = new Map<string, Client>();
let transportOf: ReturnType<typeof splitByMachine>;

const shown = () => current().local.machine;
const clientOf = (machine: string) => clients.get(machine) as Client;

export function connect(transport: Transport, onEvent: (event: AppEvent) => void) {
  transportOf = splitByMachine(transport);
  clients.set(HOME, new Client(transportOf(null), onEvent));
}

export function connectMachine(machine: string, onEvent: (event: AppEvent) => void) {
  if (!clients.has(machine)) clients.set(machine, new Client(transportOf(machine), onEvent));
}

/** Calls that machine, shown or not. While its link is down, only a hello is tried. */
export function callOn(machine: string): Client["call"] {
  return (method, params) => {
    if (machine === HOME || linkOf(machine).state === "up" || method === "app.hello") {
      return clientOf(machine).call(method, params);
    }
    const host = machineOf(machine)?.name ?? "";
    return Promise.reject(new CommandError({ code: "machine_offline", params: { host } }));
  };
}

const underWay = new Set<{ since: number }>();
const heldReplies = new Map<string, (() => void)[]>();

/**
 * Calls the machine that is shown. If another is shown by then, the reply waits until this one is
 * back, so that whatever follows it neither lands in the other's state nor is sent to it.
 */
export const call: Client["call"] = (method, params) => {
  const [machine, mine] = [shown(), { since: Date.now() }];
  underWay.add(mine);
  return callOn(machine)(method, params).finally(() => {
    underWay.delete(mine);
    if (shown() === machine) return undefined;
    return new Promise<void>((deliver) =>
      heldReplies.set(machine, [...(heldReplies.get(machine) ?? []), deliver]),
    );
  });
};

/** The Inbox names the machine, which need not be the one that is shown. */
export const at = (machine?: string) => (machine === undefined ? call : callOn(machine));

export function deliverHeldReplies(machine: string) {
  for (const deliver of heldReplies.get(machine) ?? []) deliver();
  heldReplies.delete(machine);
}

/** Lets an action of several calls, such as a first message, finish before the machine changes. */
export async function briefCallsAnswered() {
  const isRecent = ({ since }: { since: number }) => Date.now() - since < BRIEF_MS;
  const wait = { since: Date.now() };
  while (isRecent(wait) && [...underWay].some(isRecent)) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}

/** The bridge refuses what would take another machine's paths for this computer's. */
export function hostOn(machine: string): Client["host"] {
  return (service, params) => clientOf(machine).host(service, params);
}
export const host: Client["host"] = (service, params) => hostOn(shown())(service, params);
export const hostAtHome = hostOn(HOME);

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
