import { defineConfig } from "@playwright/test";

// Tests wait for what they expect, so long limits cost nothing unless one fails.
export default defineConfig({
  timeout: 180_000,
  expect: { timeout: 40_000 },
  workers: 2,
  forbidOnly: !!process.env.CI,
  reporter: "list",
  use: {
    launchOptions: { executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" },
    actionTimeout: 40_000,
    locale: "en-US",
    serviceWorkers: "block", // Each test would download the whole app, and `page.route` would miss requests.
    screenshot: "only-on-failure",
    contextOptions: { reducedMotion: "reduce" },
    permissions: ["clipboard-read", "clipboard-write"],
  },
  projects: [
    { name: "app", testDir: "tests" },
    { name: "screenshots", testDir: "screenshots" },
    { name: "benchmark", testDir: "benchmarks", timeout: 900_000, use: { contextOptions: {} } },
  ],
});
