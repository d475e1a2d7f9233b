import { useIsConnected } from "antiphon-client/react";
import { useEffect, useState } from "react";
import { Text } from "react-native";
import { styles } from "./ui";

const QUIET_MS = 1500;

/** Says nothing of a short break, such as that between two screens. */
export function Connection() {
  const isConnected = useIsConnected();
  const [isLost, setIsLost] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsLost(!isConnected), isConnected ? 0 : QUIET_MS);
    return () => clearTimeout(timer);
  }, [isConnected]);
  return isLost ? <Text style={styles.faint}>Reconnecting…</Text> : null;
}
