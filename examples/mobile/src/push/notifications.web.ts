/** Expo's push does not reach a browser. The tests put a stand-in for the phone's module here. */
export const { notifications } = globalThis as { notifications?: typeof import("expo-notifications") };
