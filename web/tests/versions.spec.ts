import { expect, test } from "./support/fixtures";

test("a turn is regenerated and edited in place, with a model of the user's choice", async ({
  app,
  page,
}) => {
  const versions = page.getByRole("group", { name: "Versions" });
  await app.open();
  await app.button("Choose a model").click();
  await page.getByLabel("Reasoning effort").selectOption("High effort");
  await app.ask("roll the platypus");
  await expect(page.locator(".answered-by")).toContainText("(default) · High effort");
  const [id, first] = [app.conversationId, await app.replies.innerText()];
  await app.button("Choose a model").click();
  await app.ask("slow 1");

  await app.button("Regenerate with another model").first().click();
  await page.getByRole("dialog").getByLabel("Model").selectOption("understudy");
  await app.button("Regenerate", page.getByRole("dialog")).click();
  await expect(versions).toHaveText("2 / 2");
  await expect(app.sent).toHaveText(["roll the platypus"]);
  await expect(page.locator(".answered-by")).toHaveText(/\(understudy\)$/);

  await app.button("Previous version").click();
  await expect(app.replies).toHaveText([first, /^Counting/]);
  await expect(app.button("Next version")).toBeFocused();

  await app.button("Edit message").last().click();
  await page.getByLabel("Edited text").fill("slow 2");
  await app.expectAccessible();
  await app.button("Send edit").click();
  await expect(versions).toHaveText(["1 / 2", "2 / 2"]);
  await app.button("Next version").first().click();
  await expect(app.sent).toHaveText(["roll the platypus"]);
  expect(app.conversationId).toBe(id);
});

test("the agent opens a run, and a share of that is read, continued and revoked", async ({
  app,
  page,
  browser,
}) => {
  await app.openInProject();
  await app.ask("open");
  await expect(app.replies).toContainText("The run warm-up is open");
  await expect(app.names.first()).toHaveText("warm-up");
  await app.ask("chart");
  const id = app.conversationId;

  await app.button("Share").click();
  await app.button("Create link").click();
  const url = (await page.getByRole("dialog").getByRole("link").getAttribute("href"))!;
  const guest = await (await browser.newContext()).newPage();
  await guest.goto(url);
  await expect(guest.getByText("Sign in to read this conversation.")).toBeVisible();

  await app.choose("Change title or readers", app.button("Link actions"));
  await page.getByRole("list", { name: "Shared links" }).getByRole("combobox").selectOption("ANYONE");
  await app.button("Save").click();
  await expect(page.getByRole("list", { name: "Shared links" })).toContainText("without signing in · as of");
  await guest.reload();
  await expect(guest.locator(".bubble")).toHaveText(["open", "chart"]);
  await expect(guest.getByRole("figure")).toBeVisible();
  await expect(guest.getByRole("button", { name: "Edit message" })).toHaveCount(0);

  await page.goto(url);
  await expect(app.sent).toHaveCount(2);
  await app.expectAccessible();
  await app.button("Continue it").click();
  await expect(app.message).toBeVisible();
  await expect(app.sent).toHaveText(["open", "chart"]);
  expect(app.conversationId).not.toBe(id);

  await app.openPage("Account", "Shares");
  await app.choose("Revoke", app.button("Link actions"));
  await expect(page.getByText("You have shared no conversation.")).toBeVisible();
  await guest.reload();
  await expect(guest.getByText("Its link may also have been revoked.")).toBeVisible();
  await guest.context().close();
});
