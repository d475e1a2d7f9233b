import { createServer } from "node:net";
import { launch } from "puppeteer-core";
import { expect, test as base } from "../walks/support/fixtures";
import { listen } from "../tests/support/proxy";
import { quietPreferences } from "./preferences";
import { Tab } from "./tab";

export { expect };

/** Playwright only runs these tests. Puppeteer drives the browser, because it can drive an ordinary Firefox. */
export const test = base.extend<{ tab: Tab }>({
  /** A tab of a new profile, at the app's address. It fails its test on an uncaught error. */
  tab: async ({ line, server }, use, info) => {
    const deadEnd = createServer((socket) => socket.destroy());
    const browser = await launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
      extraPrefsFirefox: quietPreferences(await listen(deadEnd)),
      defaultViewport: { width: 1440, height: 900 },
    });
    try {
      const page = await browser.newPage();
      const faults: unknown[] = [];
      page.on("pageerror", (fault) => faults.push(fault));
      await page.goto(`${line.url}/#token=${server.token}`);
      await use(new Tab(page));
      await page.screenshot({ path: info.outputPath("end.png") });
      expect(faults).toEqual([]);
    } finally {
      await browser.close();
      deadEnd.close();
    }
  },
});
