import { createContext, use, useEffect } from "react";

export const StillnessContext = createContext<(isStill: boolean) => void>(() => {});

/** Holds the history's rows in place while the caller is mounted. A row that moved would lose what was typed. */
export function useStillRows() {
  const setStill = use(StillnessContext);
  useEffect(() => {
    setStill(true);
    return () => setStill(false);
  }, [setStill]);
}
