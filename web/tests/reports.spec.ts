import { readFileSync } from "node:fs";
import { expect, test } from "./support/fixtures";

test("the agent draws three kinds of chart, and its report is listed, read, downloaded and deleted", async ({
  app,
  page,
}) => {
  await app.openInProject();
  await app.button("Show workspace").click();
  await app.showTab("Reports");
  await expect(app.workspace).toContainText("no reports yet");
  await app.ask("report");

  const dots = page.getByRole("figure", { name: "Loss by learning rate" });
  await dots.scrollIntoViewIfNeeded();
  const { x, y } = await dots
    .locator("[data-kind=SCATTER] [data-series]")
    .evaluate((path: SVGPathElement) => {
      const [x, y] = /[\d.]+,[\d.]+/.exec(path.getAttribute("d")!)![0].split(",").map(Number);
      const first = new DOMPoint(x, y).matrixTransform(path.getScreenCTM()!);
      return { x: first.x, y: first.y };
    });
  await page.mouse.move(x, y);
  await expect(dots.locator(".readout")).toContainText("0.2279 at learning_rate 3e-4warm-up");
  await expect(page.getByRole("figure", { name: "Mean loss" }).locator(".spread").first()).toBeAttached();

  await app.button(/^This week's runs/, app.workspace).click();
  const figures = app.workspace.getByRole("article").getByRole("img");
  await expect(figures).toHaveCount(3);
  for (const figure of await figures.all()) await app.expectLoaded(figure);
  await app.expectAccessible();

  const download = await app.download(page.getByRole("link", { name: "Download report" }));
  expect(download.suggestedFilename()).toBe("This week's runs.html");
  expect(readFileSync(await download.path(), "utf8").match(/<img src="data:/g)).toHaveLength(3);

  await app.button("Delete report").click();
  await app.button("Delete", page.getByRole("dialog")).click();
  await expect(app.workspace).toContainText("no reports yet");
});

test("an edit that meets someone else's loses neither text", async ({ app, page, server, project }) => {
  await app.openWorkspace(project.id, "Reports");
  await app.ask("Hello");
  await app.button("Save as report").click();
  await app.button("Save report").click();
  await expect(app.names).toHaveText(["Hello"]);
  await app.button("Open report").click();
  await app.button("Edit report").click();
  const mine = page.getByLabel("Markdown");
  await mine.fill("My **own** words, <b>as text</b>.");

  const { reports } = await server.graphql<{ reports: { nodes: { id: string }[] } }>(
    "query ($id: ID!) { reports(projectId: $id) { nodes { id } } }",
    { id: project.id },
  );
  await server.graphql(
    "mutation ($input: UpdateReportInput!) { updateReport(input: $input) { report { id } } }",
    { input: { reportId: reports.nodes[0]?.id, title: "Their title", text: "Their words." } },
  );
  await app.button("Save").click();
  await expect(page.getByLabel("Their version")).toHaveValue("Their words.");
  await expect(mine).toHaveValue("My **own** words, <b>as text</b>.");
  await app.expectAccessible();

  await app.button("Save mine over theirs").click();
  await expect(page.getByRole("article", { name: "Their title" })).toContainText(
    "My own words, <b>as text</b>.",
  );
});
