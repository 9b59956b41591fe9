import { type ComponentType, type ReactNode, useEffect, useState } from "react";
import { Loading } from "./Feedback";

/**
 * A component whose code is loaded on first use, and not at start-up. Unlike `lazy`, it appears
 * as soon as it can: Suspense holds its fallback for 300 ms.
 */
export function deferred<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  fallback: ReactNode = <Loading />,
) {
  let outcome: { Loaded: ComponentType<Props> } | { error: unknown } | undefined;

  async function preload() {
    outcome ??= await load().then(
      (Loaded) => ({ Loaded }),
      (error) => ({ error }),
    );
    return outcome;
  }

  // biome-ignore lint/correctness/noComponentHookFactories: called once, at module level.
  function Deferred(props: Props) {
    const [state, setState] = useState(outcome);
    useEffect(() => {
      if (!state) void preload().then(setState);
    }, [state]);
    if (state && "error" in state) throw state.error;
    return state ? <state.Loaded {...props} /> : fallback;
  }
  return Object.assign(Deferred, { preload });
}
