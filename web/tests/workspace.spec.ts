import { App } from "./support/app";
import { expect, test } from "./support/fixtures";

test("Ask adds a run, a panel, a trace, an evaluation and an example to the draft, each once", async ({
  app,
  page,
  server,
}) => {
  await app.openInProject();
  await app.message.fill("Explain these");
  await app.button("Show workspace").click();
  const tags = app.composer.getByRole("listitem");
  await app.button("Ask about baseline").click();
  await expect(tags).toHaveText(["baseline"]);
  await app.button("Ask about baseline").click();
  await page.getByLabel("Show larger-batch on the panels").uncheck();
  await app.expectAccessible();

  await app.showTab("Panels");
  const panel = page.getByRole("figure", { name: "loss" });
  await expect(panel.locator("[data-series]")).toHaveCount(3);
  await panel
    .locator(".plot")
    .dragTo(panel.locator(".plot"), { sourcePosition: { x: 120, y: 50 }, targetPosition: { x: 220, y: 50 } });
  await app.button(/^Ask about loss, steps \d+–\d+$/).click();
  await app.showTab("Traces");
  await app.button(/^classify.*Failed/).click();
  await expect(app.workspace).toContainText("FileNotFoundError");
  await app.button("Ask about classify").first().click();
  await app.showTab("Evaluations");
  await app.button("Ask about baseline on validation").click();
  await app.button(/^baseline on validation/).click();
  await app.button("Ask about example image-0").click();
  await expect(tags).toHaveCount(5);
  await expect(app.sent).toHaveCount(0);

  await expect(app.message).toHaveValue("Explain these");
  await app.button("Send").click();
  await expect(app.button("Good reply")).toBeVisible();
  await expect(tags).toHaveCount(0);
  const { items } = await server.conversation<{
    items: { nodes: { attachments: { __typename: string }[] }[] };
  }>(app.conversationId, "items(first: 1) { nodes { ... on UserMessage { attachments { __typename } } } }");
  expect(items.nodes[0]?.attachments.map(({ __typename }) => __typename).sort()).toEqual(
    ["Evaluation", "Example", "Panel", "Run", "Trace"].map((kind) => `${kind}Attachment`),
  );
});

test("a run and its line highlight each other, also with the chat in its own window", async ({
  app,
  page,
  server,
}) => {
  await app.openInProject();
  await app.ask("chart");
  await app.button("Show workspace").click();
  const litLine = (chat: App) => chat.transcript.locator("path[data-highlighted=true]");
  const litRun = app.workspace.locator("li[data-highlighted=true]");

  await app.button(/^warm-up/, app.workspace).hover();
  await expect(litLine(app)).toHaveAttribute("data-series", "warm-up");
  const { x, y } = await page.locator("[data-series=baseline]").evaluate((line: SVGPathElement) => {
    const end = line.getPointAtLength(line.getTotalLength()).matrixTransform(line.getScreenCTM()!);
    return { x: end.x, y: end.y };
  });
  await page.mouse.move(x, y);
  await expect(litRun).toContainText("baseline");
  await expect(page.locator(".readout")).toContainText("baseline");

  await app.button("Full screen").click();
  expect(await page.getByRole("dialog", { name: "Training loss" }).boundingBox()).toMatchObject(
    page.viewportSize()!,
  );
  await page.keyboard.press("Escape");
  await expect(app.button("Full screen")).toBeFocused();

  const opened = page.waitForEvent("popup");
  await app.button("Undock the chat").click();
  const undocked = new App(await opened, server);
  await expect(undocked.replies).toContainText("lower loss");
  await expect(app.message).toBeHidden();
  await app.button(/^warm-up/, app.workspace).hover();
  await expect(litLine(undocked)).toHaveAttribute("data-series", "warm-up");
  await app.button("Ask about baseline").click();
  await expect(undocked.composer.getByRole("listitem")).toHaveText(["baseline"]);
  await undocked.page.close();
  await expect(app.composer.getByRole("listitem")).toHaveText(["baseline"]);
});
