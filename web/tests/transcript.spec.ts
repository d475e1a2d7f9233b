import { expect, test } from "./support/fixtures";

test("Markdown is drawn, but its HTML stays text and its images are not loaded", async ({ app, page }) => {
  await app.open();
  await app.ask("markdown");
  await expect(page.getByRole("cell", { name: "AdamW" })).toBeVisible();
  await expect(page.locator(".hljs-keyword").first()).toHaveText("def");
  await expect(app.replies).toContainText("Markup such as <b>this</b> should stay text.");
  await app.button("Copy code").click();
  await expect.poll(() => app.clipboard()).toMatch(/^def warm_up/);

  await app.ask("Repeat ![pixel](https://img.example/a.png) <img src=x> [run](javascript:void(0))");
  const reply = app.replies.last();
  await expect(reply).toContainText("<img src=x> run");
  await expect(reply.locator("img")).toHaveCount(0);
  await expect(reply.locator("a")).toHaveAttribute("href", "https://img.example/a.png");
  await app.expectAccessible();
});

test("reasoning and tool calls fold, and a tool's file can be downloaded", async ({ app, page, server }) => {
  await app.open();
  await app.ask("think");
  await expect(page.getByText("340 plus 68")).toBeHidden();
  await app.button("Reasoning").click();
  await expect(page.getByText("340 plus 68")).toBeVisible();

  test.skip(!(await server.hasSandbox()), "This machine has no sandbox.");
  await app.button("Show workspace").click();
  await app.showTab("Files");
  await app.ask("file");
  await app.button(/^shell/).click();
  await expect(page.getByRole("group", { name: "Output" })).toContainText("5,25");
  const download = page.waitForEvent("download");
  await app.workspace.getByRole("link", { name: "squares.csv" }).click();
  expect((await download).suggestedFilename()).toBe("squares.csv");
});

test("a failed turn is retried, rated and forked", async ({ app, page, server }) => {
  await app.open();
  await app.send("fail");
  await expect(app.transcript).toContainText("failed on purpose");
  await app.button("Retry").dblclick({ delay: 100 });
  await expect(app.replies).toHaveText(["This reply is about to break off", "The retry worked."]);

  await app.button("Bad reply").click();
  await page.getByLabel("What went wrong?").fill("It broke off");
  await app.button("Send feedback").click();
  await expect(app.button("Send feedback")).toBeHidden();
  const original = app.conversationId;
  expect(await server.conversation(original, "latestTurn { feedback { rating comment } }")).toEqual({
    latestTurn: { feedback: { rating: "DOWN", comment: "It broke off" } },
  });
  await app.button("Good reply").click();
  await expect(app.button("Good reply")).toHaveAttribute("aria-pressed", "true");

  await app.ask("second");
  const { length } = await server.conversationIds();
  await app.button("Fork from here").first().dblclick({ delay: 100 });
  await expect(app.sent).toHaveText(["fail"]);
  expect(app.conversationId).not.toBe(original);
  await expect(page.locator("header .badge")).toHaveText("Fork");
  expect(await server.conversationIds()).toHaveLength(length + 1);
});

test("emptying the message box leaves the transcript at its end", async ({ app, page }) => {
  await app.open();
  await app.ask("markdown");
  await app.message.pressSequentially("Never mind");
  await app.message.clear();
  await page.evaluate(
    () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
  );
  await expect(app.button("Jump to the latest")).toBeHidden();
});

test("older items load on scrolling without a jump, and a stream does not pull the reader down", async ({
  app,
  page,
  server,
}) => {
  const id = await server.send("long 120");
  await expect.poll(() => server.conversation(id, "status")).toEqual({ status: "IDLE" });
  await app.open(id);
  await expect(app.replies).toHaveCount(50);
  await expect(app.replies.last()).toBeInViewport();

  const first = page.locator("[data-position='71']");
  const before = await first.evaluate((item) => {
    item.closest("[role=log]")!.scrollTop = 0;
    return item.getBoundingClientRect().top;
  });
  await expect(app.replies).toHaveCount(100);
  await server.send("slow 5000", id);
  await expect(app.replies.last()).toContainText("Counting slowly: 1 2 3");
  expect(Math.abs((await first.boundingBox())!.y - before)).toBeLessThan(2);

  await app.button("Jump to the latest").click();
  await expect(app.replies.last()).toBeInViewport();

  await app.button("Stop").click();
  await page.reload();
  await app.button("Copy reply").first().click();
  await expect.poll(() => app.clipboard()).toMatch(/^Scripted note 1\b.*Scripted note 120\b/s);
});

test("a search hit is marked and in view, also in a tall message and on a second visit", async ({
  app,
  page,
  server,
}) => {
  const id = await server.send(`slow 1\n${"A line\n".repeat(80)}The aardvark`);
  await server.send("long 60", id);
  await expect.poll(() => server.conversation(id, "status")).toEqual({ status: "IDLE" });
  const isHitInView = () =>
    page.evaluate(() => {
      const [hit] = (CSS.highlights.get("search-hit") ?? []) as Iterable<Range>;
      const top = hit?.getBoundingClientRect().top ?? 0;
      return hit?.toString() === "aardvark" && top > 50 && top < innerHeight - 150;
    });
  await app.open();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("aardvark");
  for (let visit = 0; visit < 2; visit++) {
    const snapshot = page.waitForResponse((each) => !!each.request().postData()?.includes("query Snapshot"));
    await app.history.locator(".hit a").click();
    await snapshot;
    await expect(page).toHaveURL(new RegExp(`${id}$`));
    await expect.poll(isHitInView).toBe(true);
    await page.keyboard.press("Control+Shift+O");
    await expect(app.transcript).toBeHidden();
  }
});
