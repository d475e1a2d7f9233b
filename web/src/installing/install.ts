import { navigate } from "wouter/use-browser-location";
import { Refusal } from "../api/errors";
import { chatPath, ROOT } from "../shell/paths";

/** A browser offers service workers only over HTTPS and on localhost, and only a build has ours. */
export const hasWorker = import.meta.env.PROD && "serviceWorker" in navigator;

/** It must run before anything changes the page's address. */
export function makeInstallable() {
  // Their addresses are relative, and a browser would resolve them again for each path that the app goes to.
  for (const link of document.querySelectorAll<HTMLLinkElement>("[rel=manifest], [rel$=icon]"))
    link.setAttribute("href", link.href);
  if (!hasWorker) return;
  navigator.serviceWorker.onmessage = ({ data }: MessageEvent<{ conversationId?: string }>) => {
    if (data.conversationId) navigate(chatPath(data.conversationId));
  };
  activeWorker().catch(() => {}); // The app works without it, and the next load tries again.
}

/** `serviceWorker.ready` would wait for ever after a failure, and could give the worker of an app around ours. */
export async function activeWorker(): Promise<ServiceWorkerRegistration> {
  const registration = await navigator.serviceWorker.register(`${ROOT}service-worker.js`);
  while (!registration.active) {
    const worker = registration.installing ?? registration.waiting;
    if (!worker) throw new Refusal("NO_WORKER", "The app could not be installed. Reload, and try again.");
    await new Promise((changed) => worker.addEventListener("statechange", changed, { once: true }));
  }
  return registration;
}
