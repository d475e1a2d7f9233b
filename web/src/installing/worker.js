// The service worker. It opens the app with no connection, and shows pushes. It keeps nothing of a user's.
/* global self, caches, clients, fetch, Response, setTimeout, BUILD -- plugin.ts defines BUILD. */

const ROOT = self.registration.scope;
// Several servers can share one origin, under different prefixes.
const CACHE = `${ROOT} ${BUILD.version}`;
const PATIENCE_MS = 4000;

/** What follows the app's root. An address outside the app stays whole. */
const pathOf = (url) => (url.startsWith(ROOT) ? url.slice(ROOT.length).split(/[?#]/)[0] : url);
const isChat = (url) => /^(c\/[^/]+)?$/.test(pathOf(url));
const kept = (url) => caches.match(url, { cacheName: CACHE, ignoreVary: true });

self.addEventListener("install", (event) => event.waitUntil(keepApp()));
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));
self.addEventListener("push", (event) => event.waitUntil(show(event.data.json())));

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openConversation(event.notification.data.conversationId));
});

self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET") return;
  if (request.mode === "navigate" && isChat(request.url)) event.respondWith(page(request));
  else if (BUILD.files.includes(pathOf(request.url)))
    event.respondWith(kept(request.url).then((response) => response ?? fetch(request)));
});

async function keepApp() {
  const cache = await caches.open(CACHE);
  await cache.addAll([ROOT, ...BUILD.files]);
  await self.skipWaiting();
}

async function takeOver() {
  for (const name of await caches.keys())
    if (name.startsWith(`${ROOT} `) && name !== CACHE) await caches.delete(name);
  await clients.claim();
}

/** The server's page comes first, so that an upgrade shows at the next load. */
async function page(request) {
  const asking = fetch(request);
  const waiting = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const answer = await Promise.race([asking.catch(() => null), waiting]);
  if (answer && answer.status < 500) return answer;
  const copy = await kept(ROOT);
  if (!copy) return asking;
  // The copy's addresses are relative to the root, and this page may lie below it.
  const html = (await copy.text()).replaceAll('="./', `="${ROOT}`);
  return new Response(html, { headers: copy.headers });
}

function show({ title, body, data }) {
  // A hidden tab shows its own notification under the same tag, so the user gets only one.
  return self.registration.showNotification(title, { body, data, tag: data.id, icon: BUILD.icon });
}

/** The push's own URL starts with the server's public one, which need not be where this app was installed. */
async function openConversation(conversationId) {
  const url = `${ROOT}c/${encodeURIComponent(conversationId)}`;
  const windows = (await clients.matchAll({ includeUncontrolled: true })).filter((each) => isChat(each.url));
  const chosen = windows.find((each) => each.url === url) ?? windows[0];
  if (!chosen) return clients.openWindow(url);
  chosen.postMessage({ conversationId }); // To load the page anew would end its uploads.
  return chosen.focus();
}
