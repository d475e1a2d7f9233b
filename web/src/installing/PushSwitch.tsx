import { useState } from "react";
import { useSession } from "../state/context";
import { Push } from "./push";
import { canPush } from "./subscription";

/** An entry of the general settings. */
export function PushSwitch() {
  const session = useSession();
  const [push] = useState(() => new Push(session));
  const [wanted, setWanted] = useState<boolean | null>(null);
  const obstacle = !canPush
    ? "They need HTTPS and a browser that has them. On an iPhone, first add the app to the home screen."
    : Notification.permission === "denied" && "They are blocked in the browser's settings.";

  async function change(isWanted: boolean) {
    if (wanted !== null) return;
    setWanted(isWanted);
    await (isWanted ? push.turnOn() : push.turnOff()).catch((error) => session.toasts.complain(error));
    setWanted(null);
  }

  return (
    <li>
      <div className="two-lines">
        <label htmlFor="push">Push notifications</label>
        <p id="push-detail">{obstacle || "Hear of replies and requests here while the app is closed."}</p>
      </div>
      <input
        id="push"
        type="checkbox"
        role="switch"
        aria-describedby="push-detail"
        aria-busy={wanted !== null}
        disabled={!!obstacle}
        checked={wanted ?? (canPush && push.isOn)}
        onChange={(event) => change(event.target.checked)}
      />
    </li>
  );
}
