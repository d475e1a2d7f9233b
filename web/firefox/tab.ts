import { expect } from "@playwright/test";
import type { ElementHandle, Page } from "puppeteer-core";

/** One of Firefox's tabs, in a user's words. Controls are found by their labels, or else by their text. */
export class Tab {
  constructor(readonly page: Page) {}

  /** The texts of all that match a CSS selector, read again until the assertion holds. */
  expectTexts(selector: string) {
    return expect.poll(
      () => this.page.$$eval(selector, (all) => all.map((each) => each.textContent)),
      selector,
    );
  }

  expectText(selector: string, part: string) {
    return this.expectTexts(selector).toContainEqual(expect.stringContaining(part));
  }

  /** The last control of this name that can be used: in a transcript that is the newest. */
  async control(name: string) {
    const found = await this.page.waitForFunction(
      (name) =>
        [
          ...(document.querySelector("dialog[open]") ?? document).querySelectorAll(
            "a, button, input, select, textarea",
          ),
        ]
          .filter((each) => each.checkVisibility() && !each.matches(":disabled, [aria-disabled=true]"))
          .findLast(
            (each) => (each.ariaLabel ?? (each.closest("label") ?? each).textContent).trim() === name,
          ),
      {},
      name,
    );
    return found as ElementHandle<Element>;
  }

  async press(name: string, count = 1) {
    await (await this.control(name)).asLocator().click({ count });
  }

  async write(name: string, text: string) {
    await this.press(name);
    await this.page.keyboard.type(text);
  }

  async send(text: string) {
    await this.write("Message", text);
    await this.page.keyboard.press("Enter");
  }

  /** Sends, does `meanwhile`, and waits for the end of the reply. */
  async ask(text: string, meanwhile?: () => Promise<void>) {
    const before = (await this.page.$$(".turn-footer")).length;
    await this.send(text);
    await meanwhile?.();
    await this.expectTexts(".turn-footer").toHaveLength(before + 1);
  }

  async select(name: string, label: string) {
    const option = await this.page.waitForSelector(`select[aria-label="${name}"] option::-p-text(${label})`);
    const value = await option!.evaluate((option) => option.getAttribute("value")!);
    await this.page.select(`select[aria-label="${name}"]`, value);
  }

  expectLoaded(selector: string) {
    const widths = () => this.page.$$eval(`${selector} img`, (all) => all.map((image) => image.naturalWidth));
    return expect.poll(async () => (await widths())[0] ?? 0).toBeGreaterThan(0);
  }
}
