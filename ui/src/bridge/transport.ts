import type { Failure } from "./failure";

/** A string is a frame from the core; anything else is the bridge's own message. */
export type Incoming =
  | string
  | { kind: "reply"; id: string; result?: unknown; problem?: Failure }
  | { kind: "folder_opened"; folder: string }
  | { kind: "core_started"; generation: number }
  | { kind: "core_stopped"; detail: string };

export type HostCall = { id: string; service: string; params: object };

export type Transport = {
  post(call: HostCall): void;
  listen(receive: (batch: Incoming[]) => void): void;
};

declare global {
  interface Window {
    pywebview?: {
      platform: string;
      _QWebChannel?: unknown;
      _jsApiCallback(name: string, params: string[], id: string): void;
    };
    oarlockReceive?: (batch: Incoming[]) => void;
  }
}

/** Uses pywebview's private entry point, since its public functions are built with `eval`. */
export async function windowTransport(): Promise<Transport> {
  const injected = window.pywebview;
  if (!injected || (injected.platform === "qtwebengine" && !injected._QWebChannel)) {
    await new Promise((ready) => window.addEventListener("pywebviewready", ready, { once: true }));
  }
  const token = location.hash.slice(1);
  return {
    post: (call) =>
      window.pywebview?._jsApiCallback("rpc", [JSON.stringify({ ...call, token })], ""),
    listen: (receive) => {
      window.oarlockReceive = receive;
    },
  };
}
