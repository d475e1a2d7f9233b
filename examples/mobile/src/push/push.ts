import AsyncStorage from "@react-native-async-storage/async-storage";
import type { Client } from "antiphon-client";
import type { NotificationResponse } from "expo-notifications";
import { Platform } from "react-native";
import { notifications } from "./notifications";

const DEVICE_ID = "antiphon.device";

export const canPush = notifications !== undefined;
export const isPushOn = async () => (await AsyncStorage.getItem(DEVICE_ID)) !== null;

// Without a handler, a push that comes while the app is open is not shown.
notifications?.setNotificationHandler({
  handleNotification: () =>
    Promise.resolve({
      shouldShowBanner: true,
      shouldShowList: true,
      shouldPlaySound: true,
      shouldSetBadge: false,
    }),
});

export async function turnOnPush(client: Client) {
  if (!notifications) return;
  // Android asks for the permission only once the app has a channel.
  if (Platform.OS === "android") {
    const importance = notifications.AndroidImportance.HIGH;
    await notifications.setNotificationChannelAsync("default", { name: "Conversations", importance });
  }
  if (!(await notifications.requestPermissionsAsync()).granted)
    throw new Error("Allow this app's notifications in the phone's settings.");
  await register(client);
}

/** A phone's token can change, so it is registered again at each start. */
export async function refreshPush(client: Client) {
  if (await isPushOn()) await register(client);
}

async function register(client: Client) {
  const { data: expoToken } = await notifications!.getExpoPushTokenAsync();
  const input = { name: `The mobile example on ${Platform.OS}`, expoToken };
  const { device, userErrors } = await client.mutate("registerDevice", input);
  if (!device) throw new Error(userErrors[0]?.message);
  await AsyncStorage.setItem(DEVICE_ID, device.id);
}

/** A refusal means that the device is gone already. With no answer this throws, since pushes would go on. */
export async function turnOffPush(client: Client) {
  const deviceId = await AsyncStorage.getItem(DEVICE_ID);
  if (!deviceId) return;
  await client.mutate("unregisterDevice", { deviceId });
  await AsyncStorage.removeItem(DEVICE_ID);
}

/** Tells of each tap on a push, even the one that started the app, until the result is called. */
export function onPushOpened(open: (conversationId: string) => void) {
  function take(response?: NotificationResponse | null) {
    const conversationId = response?.notification.request.content.data?.conversationId;
    if (typeof conversationId !== "string") return;
    notifications?.clearLastNotificationResponse();
    open(conversationId);
  }
  take(notifications?.getLastNotificationResponse());
  const listening = notifications?.addNotificationResponseReceivedListener(take);
  return () => listening?.remove();
}
