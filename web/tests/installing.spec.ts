import { createECDH, randomBytes } from "node:crypto";
import type { BrowserContext, Page } from "@playwright/test";
import { expect, test as base } from "./support/fixtures";
import { PrefixProxy } from "./support/prefix";

const test = base.extend<{ prefixed: PrefixProxy }>({
  prefixed: async ({ server }, use) => {
    const prefixed = await PrefixProxy.start(server.url, "/team/ai");
    await use(prefixed);
    prefixed.stop();
  },
});
test.use({ serviceWorkers: "allow", permissions: ["notifications"] });

const untilInstalled = (page: Page) => page.waitForFunction(() => navigator.serviceWorker.controller);

/** Stands in for the browser's push service. The demo serves docs.example itself, so nothing leaves the machine. */
function subscribeLocally(context: BrowserContext) {
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  return context.addInitScript((keys) => {
    function held() {
      const key = localStorage.getItem("subscribed");
      if (!key) return null;
      return {
        options: { applicationServerKey: Uint8Array.from(key.split(","), Number).buffer },
        toJSON: () => ({ endpoint: "http://docs.example/push", keys }),
        unsubscribe: () => Promise.resolve(localStorage.removeItem("subscribed")),
      };
    }
    Object.assign(PushManager.prototype, {
      getSubscription: () => Promise.resolve(held()),
      subscribe({ applicationServerKey }: { applicationServerKey: Uint8Array }) {
        localStorage.setItem("subscribed", applicationServerKey.join());
        return Promise.resolve(held());
      },
    });
  }, keys);
}

test("under a prefix the app can be installed, opens with no connection, and sends later", async ({
  app,
  prefixed,
  server,
}) => {
  const { page } = app;
  await page.goto(`${prefixed.url}/#token=${server.token}`);
  await app.ask("Before the tunnel");
  await untilInstalled(page);
  const devTools = await page.context().newCDPSession(page);
  const { url, errors, manifest } = await devTools.send("Page.getAppManifest");
  expect(errors).toEqual([]);
  expect(url).toBe(`${prefixed.url}/manifest.webmanifest`);
  expect(manifest).toMatchObject({ startUrl: `${prefixed.url}/`, scope: `${prefixed.url}/` });
  const { installabilityErrors } = await devTools.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);

  prefixed.cut();
  await devTools.send("Network.clearBrowserCache");
  const response = await page.reload();
  expect(response!.headers()["content-security-policy"]).toContain("default-src 'none'");
  await app.send("In the tunnel");
  await expect(app.sent).toHaveText(["In the tunnel"]);

  prefixed.mend();
  await expect(app.replies.last()).toContainText("In the tunnel");
  await expect(app.sent).toHaveText(["Before the tunnel", "In the tunnel"]);
});

test("a push is shown and opens its conversation, until the switch or a sign-out ends pushes", async ({
  app,
  context,
  prefixed,
  server,
}) => {
  const { page } = app;
  const toggle = page.getByRole("switch", { name: "Push notifications" });
  async function devices() {
    type Data = { viewer: { devices: { nodes: object[] } } };
    return (await server.graphql<Data>("{ viewer { devices { nodes { kind } } } }")).viewer.devices.nodes;
  }
  async function turn(isOn: boolean) {
    await toggle.setChecked(isOn);
    await expect(toggle).toHaveAttribute("aria-busy", "false");
    expect(await devices()).toEqual(isOn ? [{ kind: "WEB_PUSH" }] : []);
  }
  const conversationId = await server.send("While you were out");
  await subscribeLocally(context);
  await page.goto(`${prefixed.url}/#token=${server.token}`);
  await app.message.press("Control+,");
  await turn(true);
  await turn(false);
  await turn(true);
  await page.keyboard.press("Escape");

  const devTools = await context.newCDPSession(page);
  const registered = new Promise<string>((found) =>
    devTools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => {
      if (first) found(first.registrationId);
    }),
  );
  await devTools.send("ServiceWorker.enable");
  // Chromium can lose a notification if `getNotifications` runs while it is being shown, so this watches instead.
  const worker = context.serviceWorkers()[0]!;
  await worker.evaluate(`{
    const show = registration.showNotification.bind(registration);
    registration.showNotification = (title, options) =>
      show(title, options).then(() => (self.shown = { title, ...options }));
  }`);
  const data = { id: "notification_1", kind: "REPLIED", conversationId, url: "https://public.test/c/1" };
  await devTools.send("ServiceWorker.deliverPushMessage", {
    origin: new URL(prefixed.url).origin,
    registrationId: await registered,
    data: JSON.stringify({ title: "Antiphon", body: "The agent replied.", data }),
  });
  await expect
    .poll(() => worker.evaluate("self.shown"))
    .toMatchObject({ title: "Antiphon", body: "The agent replied.", tag: data.id });

  // No test can click the system's notification, and a made-up click is not allowed to focus a window.
  await worker.evaluate(`dispatchEvent(Object.assign(new Event("notificationclick"), {
    notification: { ...shown, close() {} },
    waitUntil: (work) => work.catch(() => {}),
  }))`);
  await expect(page).toHaveURL(`${prefixed.url}/c/${conversationId}`);
  await expect(app.sent).toHaveText(["While you were out"]);

  // With no window of the app open, the click opens one.
  await page.goto("about:blank");
  await expect.poll(() => worker.evaluate("clients.matchAll().then((all) => all.length)")).toBe(0);
  const opened = await worker.evaluate<string>(`new Promise((resolve) => {
    clients.openWindow = resolve;
    const notification = { ...shown, close() {} };
    dispatchEvent(Object.assign(new Event("notificationclick"), { notification, waitUntil() {} }));
  })`);
  expect(opened).toBe(`${prefixed.url}/c/${conversationId}`);

  await page.goto(opened);
  await app.message.press("Control+,");
  await expect(toggle).toBeChecked();
  await app.button("Sign out").click();
  await expect.poll(devices).toEqual([]);
  await expect.poll(() => page.evaluate(() => localStorage.getItem("subscribed"))).toBeNull();
});
