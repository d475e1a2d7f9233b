import { isRunningInExpoGo } from "expo";
import { Platform } from "react-native";

/** Expo Go has no push on Android, and there the module throws as it loads. */
export const notifications =
  Platform.OS === "android" && isRunningInExpoGo()
    ? undefined
    : (require("expo-notifications") as typeof import("expo-notifications"));
