// One process runs every suite, so that they share one server.
import { after } from "node:test";
import { server } from "./support/server.js";

await server.start();
after(() => server.remove());
await import("./suites.js");
