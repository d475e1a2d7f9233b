/** Keeps this browser registered for pushes, for as long as the sign-in that asked for them lasts. */
import { useEffect } from "react";
import { identity, signInOf } from "../signin/identity";
import { useSession } from "../state/context";
import type { Session } from "../state/session";
import { canPush, deviceName, subscribe, unsubscribe } from "./subscription";

const KEY = "antiphon.push";

interface Registered {
  owner: string;
  deviceId: string;
}

const read = () => JSON.parse(localStorage.getItem(KEY) ?? "null") as Registered | null;

/** One change runs at a time, in all tabs, so that a sign-out cannot be overtaken by a registration. */
const inTurn = (change: () => Promise<void>) => navigator.locks.request(KEY, change);

export class Push {
  private readonly owner = signInOf(identity.getState().key!).owner;

  constructor(private readonly session: Session) {}

  get isOn() {
    return read()?.owner === this.owner && Notification.permission === "granted";
  }

  async turnOn() {
    // Safari asks only if this comes straight from the user's gesture.
    if ((await Notification.requestPermission()) === "granted") await inTurn(() => this.register());
  }

  turnOff() {
    return inTurn(async () => (read()?.owner === this.owner ? this.unregister() : undefined));
  }

  /** A browser may have changed its subscription, or the user their permission, since the last start. */
  refresh() {
    return inTurn(() => (this.isOn ? this.register() : this.unregister()));
  }

  private async register() {
    const { webPushKey } = await this.session.client.request<{ webPushKey: string }>("{ webPushKey }");
    const webPush = await subscribe(webPushKey);
    const { device } = await this.session.demand("registerDevice", { name: deviceName(), webPush });
    localStorage.setItem(KEY, JSON.stringify({ owner: this.owner, deviceId: device!.id }));
  }

  /** Either step ends the pushes, because the server removes a device that its push service says is gone. */
  private async unregister() {
    const registered = read();
    if (!registered) return;
    const { owner, deviceId } = registered;
    const steps: Promise<unknown>[] = [unsubscribe()];
    if (owner === this.owner) steps.push(this.session.demand("unregisterDevice", { deviceId }));
    await Promise.any(steps);
    localStorage.removeItem(KEY);
    await Promise.allSettled(steps);
  }
}

export function usePush() {
  const session = useSession();
  useEffect(() => {
    if (!canPush) return;
    const push = new Push(session);
    // After a failure of either, the registration is still on record, and the next start tries again.
    push.refresh().catch(() => {});
    return identity.subscribe(({ key }, before) => {
      if (key !== before.key) push.turnOff().catch(() => {});
    });
  }, [session]);
}
