/** The browser's side of Web Push. */
import { Refusal } from "../api/errors";
import { ROOT } from "../shell/paths";
import { activeWorker, hasWorker } from "./install";

export const canPush = hasWorker && "PushManager" in window && "Notification" in window;

/** Gives what `registerDevice` takes. `serverKey` is in base64url. */
export async function subscribe(serverKey: string) {
  const { pushManager } = await activeWorker();
  const key = Uint8Array.from(atob(serverKey.replaceAll("-", "+").replaceAll("_", "/")), (each) =>
    each.charCodeAt(0),
  );
  // A server that started afresh has a new key, and a browser holds a subscription for only one.
  const held = await pushManager.getSubscription();
  if (held && new Uint8Array(held.options.applicationServerKey!).join() !== key.join())
    await held.unsubscribe();
  const subscription = await pushManager
    .subscribe({ userVisibleOnly: true, applicationServerKey: key })
    .catch((error: Error) => {
      throw new Refusal("NO_PUSH", `The browser could not subscribe to its push service: ${error.message}`);
    });
  const { endpoint, keys } = subscription.toJSON();
  return { endpoint: endpoint!, p256dh: keys!.p256dh!, auth: keys!.auth! };
}

/** What is on show goes too, since the next user of this browser must not read it. */
export async function unsubscribe() {
  const registration = await navigator.serviceWorker.getRegistration(ROOT);
  if (registration?.scope !== location.origin + ROOT) return;
  await (await registration.pushManager.getSubscription())?.unsubscribe();
  for (const notification of await registration.getNotifications()) notification.close();
}

export function deviceName() {
  const find = (names: Record<string, string>) =>
    Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  // Each browser also names those that it descends from, so the order matters.
  const browser = find({ Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" });
  const system = find({ Android: "Android", iPhone: "iPhone", Mac: "Mac", Win: "Windows", Linux: "Linux" });
  return `${browser ?? "A browser"}${system ? ` on ${system}` : ""}`;
}
