import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { test as base, expect } from "@playwright/test";
import { DemoServer } from "../../../web/tests/support/server";
import { Phone } from "./phone";

export interface Push {
  to: string;
  data: { conversationId: string };
}

async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The exported app, a stand-in for Expo's push service, and the demo server, all on loopback. */
async function startServers() {
  const pushes: Push[] = [];
  const app = await listen(({ url }, response) => {
    readFile(new URL(`../dist${url === "/" ? "/index.html" : url}`, import.meta.url)).then(
      (content) => response.end(content),
      () => response.writeHead(404).end(),
    );
  });
  const expo = await listen(async (request, response) => {
    pushes.push((await json(request)) as Push);
    response.end(JSON.stringify({ data: { status: "ok", id: `ticket-${pushes.length}` } }));
  });
  const settings = { ANTIPHON_PUSH__EXPO_URL: expo, ANTIPHON_PUSH__DELAY_SECONDS: "1" };
  const server = new DemoServer(["--demo", "--origin", app], settings);
  await server.start();
  return { app, server, pushes };
}

export const test = base.extend<{ phone: Phone }, { world: Awaited<ReturnType<typeof startServers>> }>({
  world: [
    async ({}, use) => {
      const world = await startServers();
      await use(world);
      await world.server.remove();
    },
    { scope: "worker", timeout: 120_000 },
  ],

  phone: async ({ page, world }, use) => {
    const faults: Error[] = [];
    page.on("pageerror", (fault) => faults.push(fault));
    const phone = new Phone(page);
    await phone.start(world.app);
    await phone.signIn(world.server.url, world.server.token);
    await use(phone);
    expect(faults).toEqual([]);
  },
});
