import { type ComponentType, useEffect, useState } from "react";
import { Loading } from "./Feedback";

/**
 * A screen whose code is loaded on first use, and not at start-up. Unlike `lazy`, it appears as
 * soon as it can: Suspense holds its fallback for 300 ms.
 */
export function deferred(load: () => Promise<ComponentType>): ComponentType {
  let loaded: { Screen: ComponentType } | { error: unknown } | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: called once, at module level.
  return function Deferred() {
    const [state, setState] = useState(loaded);
    useEffect(() => {
      load().then(
        (Screen) => {
          loaded ??= { Screen };
          setState(loaded);
        },
        (error) => setState({ error }),
      );
    }, []);
    if (state && "error" in state) throw state.error;
    return state ? <state.Screen /> : <Loading />;
  };
}
