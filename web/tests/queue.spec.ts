import { expect, test } from "./support/fixtures";

test.beforeEach(async ({ app }) => {
  await app.open();
  await app.send("slow 5000");
  await expect(app.replies).toContainText("Counting");
  for (const text of ["B", "C", "D"]) await app.send(text);
  await expect(app.queue.locator(".text")).toHaveText(["B", "C", "D"]);
});

test("messages are counted, reordered, steered, edited and deleted", async ({ app }) => {
  const texts = app.queue.locator(".text");
  const row = (index: number) => app.queue.getByRole("listitem").nth(index);
  await expect(app.queue).toContainText("3 queued");
  await app.expectAccessible();

  await app.choose("Move down", app.button("More actions", row(0)));
  await expect(texts).toHaveText(["C", "B", "D"]);
  await texts.nth(2).dragTo(texts.nth(0));
  await expect(texts).toHaveText(["D", "C", "B"]);
  await app.button("Steer", row(2)).click();
  await expect(row(0)).toHaveText("BSteering");

  await app.message.fill("a draft");
  await expect(app.button("Edit", row(1))).toBeDisabled();
  await app.message.clear();
  await app.button("Edit", row(1)).click();
  await expect(app.message).toHaveValue("D");
  await expect(texts).toHaveText(["B", "C"]);
  await app.choose("Delete", app.button("More actions", row(1)));
  await expect(app.queue).toContainText("1 queued");
});

test("run now stops the reply, and the rest keep their order", async ({ app }) => {
  await app.button("Run now").nth(1).click();
  await expect(app.sent).toHaveText(["slow 5000", "C", "B", "D"]);
  await expect(app.transcript.getByText("Stopped", { exact: true })).toHaveCount(1);
  await expect(app.queue).toBeHidden();
});

test("a paused queue waits after a stop, until it is resumed", async ({ app }) => {
  await app.button("Pause").click();
  await expect(app.queue).toContainText("Paused");
  await app.button("Stop").click();
  await expect(app.transcript.getByText("Stopped", { exact: true })).toBeVisible();
  await expect(app.replies).toHaveText([/^Counting/]);
  await app.button("Resume").click();
  await expect(app.sent).toHaveText(["slow 5000", "B", "C", "D"]);
});
