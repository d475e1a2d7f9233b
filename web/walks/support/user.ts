import { expect, type Locator } from "@playwright/test";
import type { App } from "../../tests/support/app";
import { type Hand, Keyboard } from "./hands";

/** Someone who works the app with one hand. */
export class User {
  constructor(
    private readonly app: App,
    readonly hand: Hand,
  ) {}

  press(name: string | RegExp, within?: Locator) {
    return this.hand.press(this.app.button(name, within));
  }

  pressTwice(name: string | RegExp, within?: Locator) {
    return this.hand.pressTwice(this.app.button(name, within));
  }

  async choose(item: string, menu: string, within?: Locator) {
    if (within) await this.hand.pointAt(within);
    await this.press(menu, within);
    await this.hand.pressTwice(this.app.page.getByRole("menuitem", { name: item, exact: true }));
  }

  write(label: string, text: string) {
    return this.hand.write(this.app.page.getByLabel(label, { exact: true }), text);
  }

  showTab(name: string) {
    return this.hand.press(this.app.page.getByRole("tab", { name }));
  }

  async send(text: string) {
    await this.hand.write(this.app.message, text);
    if (this.hand instanceof Keyboard) await this.app.page.keyboard.press("Enter");
    else await this.pressTwice(/^(Send|Add to queue)$/, this.app.composer);
  }

  /** Sends, and waits for the end of the reply. */
  async ask(text: string) {
    const before = await this.app.button("Good reply").count();
    await this.send(text);
    await expect(this.app.button("Good reply")).toHaveCount(before + 1);
  }

  async openInProject() {
    await this.app.open();
    await this.hand.select(this.app.page.getByLabel("Project", { exact: true }), "Image classifier");
  }

  async search(text: string) {
    // A long transcript has hundreds of Tab stops between the message box and the history.
    if (this.hand instanceof Keyboard) await this.app.page.keyboard.press("Control+k");
    else await this.show("history");
    await this.write("Search conversations", text);
  }

  /** Opens a pane, unless it is open. On a phone, much closes it. */
  async show(pane: "history" | "workspace") {
    if (await this.app[pane].isHidden()) await this.press(new RegExp(`^Show ${pane}`));
  }
}
