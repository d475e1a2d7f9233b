/** Adds the manifest and the service worker to the build. Their names are fixed, since a browser goes by them. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Plugin } from "vite";

const ICON_SIZES = [192, 512];

const read = (name: string) => readFileSync(`${import.meta.dirname}/${name}`);

export function installable(): Plugin {
  return {
    name: "installable",
    apply: "build",
    transformIndexHtml: () => [
      { tag: "link", attrs: { rel: "manifest", href: "./manifest.webmanifest" }, injectTo: "head" },
    ],
    generateBundle: {
      order: "post", // By then the bundle has all its files.
      handler(_, bundle) {
        const built = Object.keys(bundle).filter((name) => name.startsWith("assets/"));
        const icons = ICON_SIZES.map((size) => {
          const name = `icon-${size}.png`;
          const src = this.getFileName(this.emitFile({ type: "asset", name, source: read(name) }));
          return { src, sizes: `${size}x${size}`, type: "image/png", purpose: "any maskable" };
        });
        const manifest = {
          name: "Antiphon",
          start_url: "./",
          scope: "./",
          display: "standalone",
          theme_color: "#4f54d8",
          background_color: "#ffffff",
          icons,
        };
        const icon = icons[0]!.src;
        const files = [...new Set([...built, icon])].sort();
        const version = createHash("sha256").update(files.join()).digest("hex").slice(0, 16);
        const worker = `const BUILD = ${JSON.stringify({ version, files, icon })};\n${String(read("worker.js"))}`;
        this.emitFile({ type: "asset", fileName: "manifest.webmanifest", source: JSON.stringify(manifest) });
        this.emitFile({ type: "asset", fileName: "service-worker.js", source: worker });
      },
    },
  };
}
