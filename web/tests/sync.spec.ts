import { expect, test } from "./support/fixtures";

const counting = (count: number) =>
  `Counting slowly: ${Array.from({ length: count }, (_, index) => index + 1).join(" ")}. Done.`;

test("two tabs share the stream, the draft, the queue and a deletion", async ({ app }) => {
  await app.open();
  await app.send("slow 5000");
  await expect(app.replies).toContainText("Counting");
  const other = await app.anotherTab();

  await app.message.fill("half a thought");
  await expect(other.message).toHaveValue("half a thought");
  await other.message.press("Enter");
  await expect(app.queue).toContainText("half a thought");
  await expect(app.message).toHaveValue("");
  await app.button("Stop").click();
  for (const tab of [app, other]) await expect(tab.button("Good reply")).toHaveCount(2);
  expect(await other.replies.allTextContents()).toEqual(await app.replies.allTextContents());

  await other.choose("Delete", other.button("Conversation actions"));
  await other.button("Delete").click();
  await expect(app.page.getByText("This conversation was deleted.")).toBeVisible();
});

test("when two devices edit the draft at once, neither text is lost", async ({ app, page }) => {
  await app.open();
  await app.ask("hello");
  const other = await app.anotherTab();
  await page.route("**/graphql", (route) => route.abort());
  await app.message.fill("mine");
  await other.message.fill("theirs");
  await expect(app.composer).toContainText("Another device changed this draft: theirs");

  await page.unrouteAll();
  await app.button("Keep both").click();
  await expect(other.message).toHaveValue("theirs\n\nmine");
});

test("a server killed in mid-stream loses no text and doubles none", async ({ app, page, server }) => {
  const resumedFrom: number[] = [];
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => {
      const text = payload.toString();
      if (text.includes("ConversationEvents")) resumedFrom.push(Number(/"after":(\d+)/.exec(text)?.[1]));
    }),
  );
  await app.open();
  await app.send("slow 80");
  await expect(app.replies).toContainText("1 2 3 4 5");
  await server.kill();
  const shown = (await app.replies.innerText()).trim();
  await app.send("sent while it was down");
  await server.start();

  await expect(app.button("Good reply")).toHaveCount(2);
  const [cut = "", rest = ""] = await app.replies.allTextContents();
  expect(cut.slice(0, shown.length)).toBe(shown);
  expect(`${cut} ${rest}`).toBe(counting(80));
  await expect(app.sent).toHaveText(["slow 80", "sent while it was down"]);
  expect(resumedFrom.at(-1)).toBeGreaterThan(resumedFrom[0]!);
  await expect(app.toasts).toBeEmpty();
});
