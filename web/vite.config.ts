import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { installable } from "./src/installing/plugin.ts";

const server = process.env.ANTIPHON_URL ?? "http://127.0.0.1:8000";

export default defineConfig({
  base: "./", // The server may be mounted under any prefix.
  plugins: [react(), installable()],
  build: {
    outDir: "../src/antiphon/server/static/web",
    emptyOutDir: true,
    assetsInlineLimit: 0, // The content security policy admits no data: URL.
    chunkSizeWarningLimit: 1000,
  },
  server: {
    proxy: {
      "/graphql": { target: server, ws: true },
      "/auth/config": { target: server },
      "/images": { target: server },
      "/files": { target: server },
      "/reports": { target: server },
      "/figures": { target: server },
      "/imports": { target: server },
    },
  },
});
