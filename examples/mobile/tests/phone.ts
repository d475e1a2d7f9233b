import type { Page } from "@playwright/test";

export const PUSH_TOKEN = "ExponentPushToken[test-phone]";

/** The app in a phone's hands. It stands in for what a browser lacks: a background, and expo-notifications. */
export class Phone {
  readonly message;
  readonly transcript;
  readonly queued;

  constructor(readonly page: Page) {
    this.message = page.getByLabel("Message");
    this.transcript = page.getByTestId("transcript");
    this.queued = page.getByTestId("queued");
  }

  async start(url: string) {
    await this.page.addInitScript((data) => {
      const tapped = () => JSON.parse(sessionStorage.getItem("tapped") ?? "null") as unknown;
      const notifications = {
        setNotificationHandler() {},
        requestPermissionsAsync: async () => ({ granted: true }),
        getExpoPushTokenAsync: async () => ({ type: "expo", data }),
        getLastNotificationResponse: tapped,
        clearLastNotificationResponse: () => sessionStorage.removeItem("tapped"),
        addNotificationResponseReceivedListener(listener: (response: unknown) => void) {
          const listening = new AbortController();
          addEventListener("tap", () => listener(tapped()), listening);
          return { remove: () => listening.abort() };
        },
      };
      Object.assign(globalThis, { notifications });
    }, PUSH_TOKEN);
    await this.page.goto(url);
  }

  async signIn(server: string, token: string) {
    await this.page.getByLabel("Server").fill(server);
    await this.page.getByLabel("Token").fill(token);
    await this.tap("Sign in");
  }

  tap(name: string) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async send(text: string) {
    await this.message.fill(text);
    await this.page.getByRole("button", { name: /^(Send|Queue)$/ }).click();
  }

  /** React Native's web target takes `AppState` from the page's visibility. */
  setOnScreen(isOnScreen: boolean) {
    return this.page.evaluate(
      (value) => {
        Object.defineProperty(document, "visibilityState", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      },
      isOnScreen ? "visible" : "hidden",
    );
  }

  async tapPush(data: object, app: "running" | "closed") {
    const response = JSON.stringify({ notification: { request: { content: { data } } } });
    await this.page.evaluate((response) => sessionStorage.setItem("tapped", response), response);
    if (app === "closed") await this.page.reload();
    else await this.page.evaluate(() => dispatchEvent(new Event("tap")));
  }
}
