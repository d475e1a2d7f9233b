/** How much a long transcript slows typing while a reply streams. */
import type { App } from "../tests/support/app";
import { expect, test } from "../tests/support/fixtures";

const ITEMS = 1000;
const ROUNDS = 3;
const TEXT = "Why does the loss spike after step 2000, and what should I change? ".repeat(2);
const MOST = 2;

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]!;

/** For each key, the milliseconds from its event to the end of the main thread's work on the next frame. */
async function type({ page, message }: App): Promise<number[]> {
  const delays = await message.evaluateHandle((box) => {
    const all: number[] = [];
    box.addEventListener("keydown", ({ timeStamp }) =>
      requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => all.push(performance.now() - timeStamp);
        channel.port2.postMessage(null);
      }),
    );
    return all;
  });
  await message.focus();
  await page.keyboard.type(TEXT, { delay: 37 });
  return delays.jsonValue();
}

test("typing in a long conversation is at most twice as slow as in an empty one", async ({
  app,
  page,
  server,
}) => {
  const long = await server.send(`long ${ITEMS}`);
  await expect
    .poll(() => server.conversation(long, "status"), { timeout: 300_000 })
    .toEqual({ status: "IDLE" });
  const delays = { empty: [] as number[], long: [] as number[] };

  for (let round = 0; round < ROUNDS; round++) {
    for (const kind of ["empty", "long"] as const) {
      await page.goto("about:blank");
      await app.open(kind === "long" ? long : undefined);
      if (kind === "long") {
        await page.goto(`${server.url}/c/${long}?at=0`); // Every item is loaded, and is in the page.
        await expect.poll(() => page.locator("[data-position]").count()).toBeGreaterThan(ITEMS);
      }
      await app.send("slow 5000");
      await expect(page.locator(".pulse")).toBeInViewport();
      await expect(app.replies.last()).toContainText("1 2 3 4 5");
      delays[kind].push(...(await type(app)));
      await page.locator(".stop").click();
    }
  }

  const ratios = [0.5, 0.95].map((share) => {
    const [empty, long] = [quantile(delays.empty, share), quantile(delays.long, share)];
    console.log(
      `p${share * 100}: empty ${empty.toFixed(1)} ms, long ${long.toFixed(1)} ms, ratio ${(long / empty).toFixed(2)}`,
    );
    return long / empty;
  });
  expect(Math.max(...ratios)).toBeLessThanOrEqual(MOST);
});
