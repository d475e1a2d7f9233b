import { writeFileSync } from "node:fs";
import { expect, test } from "./fixtures";

test("signing in, streaming, the queue, a reload and signing out", async ({ tab, server }) => {
  await tab.page.locator("#open-history").click();
  await tab.press("Settings");
  await tab.press("Sign out");
  await tab.write("Token", server.token);
  await tab.press("Sign in");

  await tab.ask("markdown");
  await tab.expectText("[role=log] h1, [role=log] h2", "A scripted tour of Markdown");
  await tab.expectText("[role=log] p", "<b>this</b>");
  await tab.send("slow 5000");
  await tab.expectText("[data-kind=AgentMessage]", "1 2 3");
  for (const text of ["slow 4000", "slow 3000", "spare"]) await tab.send(text);
  await tab.expectTexts(".queue .text").toEqual(["slow 4000", "slow 3000", "spare"]);
  await tab.press("More actions");
  await tab.press("Delete", 2);
  await tab.expectTexts(".queue .text").toEqual(["slow 4000", "slow 3000"]);
  await tab.press("Run now", 2);
  await tab.expectTexts(".bubble").toEqual(["markdown", "slow 5000", "slow 3000"]);
  await tab.write("Message", "half a thought");

  await tab.page.reload();
  await tab.expectTexts("#message").toEqual(["half a thought"]);
  await tab.press("Stop", 2);
  await tab.expectTexts(".bubble").toEqual(["markdown", "slow 5000", "slow 3000", "slow 4000"]);
  await tab.expectTexts(".turn-footer .badge").toEqual(["Stopped", "Stopped"]);
  await tab.press("Stop");
  await tab.expectTexts(".turn-footer .badge").toHaveLength(3);
});

test("requests, versions, search and sharing", async ({ tab }) => {
  await tab.ask("question", () => tab.press("SGD"));
  await tab.expectText("[data-kind=AgentMessage]", "SGD");
  await tab.expectTexts("#message:focus").toHaveLength(1);
  await tab.ask("approve", () => tab.press("Approve"));
  await tab.ask("network", () => tab.press("Allow 2 domains"));
  await tab.expectText("[data-kind=AgentMessage]", "60,000 images");
  await tab.press("Change network access", 2);
  await tab.press("data.example");
  await tab.press("Update");
  await tab.expectText(".request label", "data.exampleNo longer allowed");
  await tab.ask("roll");
  await tab.press("Regenerate", 2);
  await tab.expectTexts(".versions").toEqual(["2 / 2"]);

  await tab.press("Share");
  await tab.press("Create link", 2);
  await tab.expectTexts("dialog a").toHaveLength(1);
  const shared = await tab.page.$eval("dialog a", (link) => link.href);
  await tab.page.keyboard.press("Escape");
  await tab.page.locator("#open-history").click();
  await tab.write("Search conversations", "Tell me note 20");
  await tab.page.locator(".hit a").click();
  const found = await tab.page.waitForSelector(".bubble::-p-text(Tell me note 20)");
  await expect.poll(() => found!.isIntersectingViewport()).toBe(true);

  await tab.page.goto(shared);
  await tab.expectTexts(".bubble").toEqual(["question", "approve", "network", "roll"]);
});

test("files, charts and the workspace", async ({ tab }) => {
  const file = test.info().outputPath("losses.csv");
  writeFileSync(file, "step,loss\n1,0.9\n2,0.5\n");
  await tab.select("Project", "Image classifier");
  await (await tab.page.$(".composer input"))!.uploadFile(file);
  await tab.expectTexts(".composer .tag a").toEqual(["losses.csv"]);
  await tab.ask("analyse");
  await tab.expectLoaded("[data-kind=FileItem]");
  await tab.write("Message", "@warm");
  await tab.expectText("[role=option]", "warm-up");
  await tab.page.keyboard.press("Enter");
  await tab.ask("chart");
  await tab.expectTexts("[role=log] [data-series]").toHaveLength(2);

  await tab.press("Show workspace", 2);
  await tab.press("Panels");
  await tab.expectTexts(".workspace [data-series]").toHaveLength(8);
  const plot = await tab.page.$(".workspace svg:has([data-series])");
  const { x, y, width, height } = (await plot!.boundingBox())!;
  await tab.page.mouse.move(x + width * 0.4, y + height / 2);
  await tab.page.mouse.down();
  await tab.page.mouse.move(x + width * 0.7, y + height / 2, { steps: 4 });
  await tab.page.mouse.up();
  await tab.expectTexts(".workspace figure").toContainEqual(expect.stringMatching(/steps \d+–\d+/));
  await tab.press("Evaluations");
  for (const name of ["baseline", "warm-up"]) await tab.press(`Compare ${name} on validation`);
  await tab.press("Compare");
  await tab.expectText(".comparison", "5 of 5 examples");
});

test("the playground", async ({ tab, line }) => {
  await tab.control("Message");
  await tab.page.goto(`${line.url}/graphql`);
  await tab.expectTexts("#status").toEqual(["IDLE"]);
  await tab.press("Execute query (Ctrl-Enter)");
  await tab.expectText("#transcript", "I am a scripted model");
});
