import { expect, test } from "./support/fixtures";

const RESULTS = {
  Send: "lighthouse",
  Promote: '"queue": []',
  Stop: "STOPPED",
  Answer: "The first one.",
  Grant: "docs.example",
};

test("the playground", async ({ page, user, line, server }) => {
  await page.goto(`${line.url}/graphql`);
  await user.hand.write(page.getByLabel("Paste a token"), server.token);
  await user.press("Sign in");
  await expect(page.locator("#status")).toHaveText("IDLE");
  for (const [tab, result] of Object.entries(RESULTS)) {
    // Stop would otherwise aim at Promote's short reply, which can end while the request is on its way.
    if (tab === "Stop") {
      await expect(page.locator("#transcript")).toContainText("> What is a tide?");
      await expect(page.locator("#status")).toHaveText("IDLE");
    }
    await user.press(tab);
    await expect(page.locator(".graphiql-query-editor")).toContainText(`mutation ${tab}`);
    await user.press(/^Execute query/);
    await expect(page.locator(".result-window")).toContainText(result);
    await expect(page.locator(".result-window")).toBeInViewport();
  }
  await expect(page.locator("#transcript")).toContainText("60,000 images");
});
