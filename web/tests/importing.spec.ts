import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "./support/fixtures";

function write(files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    const path = test.info().outputPath(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

test("a dropped or chosen folder is imported, and a bad file is refused with the cause", async ({
  app,
  page,
  project,
}) => {
  write({
    "logs/version_0/metrics.csv": "step,loss\n1,0.9\n",
    "logs/version_1/metrics.csv": "step,loss\n1,0.8\n",
    "logs/version_1/weights.bin": "\0\0",
    "logs/.cache/metrics.csv": "step,loss\n1,0.7\n",
    "logs/empty.json": "{}",
    "later/tuned/metrics.csv": "step,loss\n1,0.6\n",
    "later/tuned/weights.bin": "\0\0",
  });
  const posts: string[] = [];
  page.on("request", (request) => posts.push(new URL(request.url()).pathname));
  await app.openWorkspace(project.id);
  const status = page.getByRole("region", { name: "Import" });

  // The upload is held until its progress has been seen, however quick the server is.
  await page.route(
    "**/imports?*",
    async (route) => {
      await expect(status.getByRole("progressbar")).toBeVisible();
      await route.continue();
    },
    { times: 1 },
  );

  // A script cannot put a folder into a drop of its own making, so the browser is asked to do the dragging.
  const browser = await page.context().newCDPSession(page);
  const { x, y } = (await app.workspace.boundingBox())!;
  const data = { items: [], files: [test.info().outputPath("logs")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const)
    await browser.send("Input.dispatchDragEvent", { type, x: x + 100, y: y + 400, data });
  await expect(status).toContainText("2 runs");
  await expect(status).toContainText("Skipped logs/empty.json");
  await expect(status).not.toContainText("weights.bin");
  await page.getByLabel("Sort by").selectOption("By name");
  await expect(app.names).toHaveText(["version_0", "version_1"]);
  expect(posts).not.toContain("/images");
  await expect(app.toasts.getByRole("alert")).toHaveCount(0);
  await app.expectAccessible();

  async function choose(item: string, path: string) {
    const chooser = page.waitForEvent("filechooser");
    await app.choose(item, app.button("Import"));
    await (await chooser).setFiles(test.info().outputPath(path));
  }
  await choose("A folder", "later");
  await expect(app.names).toHaveText(["tuned", "version_0", "version_1"]);
  await expect(status).toContainText("1 run");
  await expect(status).not.toContainText("weights.bin");
  await choose("Files", "later/tuned/weights.bin");
  await expect(status.getByRole("alert")).toContainText(/weights\.bin.*Nothing was imported/s);
});
