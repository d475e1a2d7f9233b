import { X } from "lucide-react";
import { Link } from "wouter";
import { useStore } from "zustand";
import { useSession } from "../state/context";
import { useSettled } from "../ui/hooks";
import { IconButton } from "../ui/IconButton";

const SILENT_MS = 4000;

export function Toasts() {
  const session = useSession();
  const { toasts } = useStore(session.toasts.store);
  const { isConnected, isPaused } = useStore(session.connection);
  const wasConnected = useSettled(isConnected, isConnected ? 0 : SILENT_MS, true);

  return (
    <section className="toasts" aria-label="Notifications" aria-live="polite">
      {!isConnected && !wasConnected && !isPaused && (
        <p className="offline">
          <span className="spinner" /> Reconnecting…
        </p>
      )}
      {toasts.map(({ id, title, detail, href, isError }) => (
        <div key={id} className="toast" role={isError ? "alert" : undefined}>
          <div>
            {href ? (
              <Link href={href} onClick={() => session.toasts.dismiss(id)}>
                {title}
              </Link>
            ) : (
              <span>{title}</span>
            )}
            {detail && <small>{detail}</small>}
          </div>
          <IconButton icon={X} label="Dismiss" onClick={() => session.toasts.dismiss(id)} />
        </div>
      ))}
    </section>
  );
}
