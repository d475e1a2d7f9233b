// Prints what each entry point adds to an app, minified and gzipped.
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { rolldown } from "rolldown";

export async function gzippedSize(entry, external = [/^graphql-ws/, "react"]) {
  const input = fileURLToPath(new URL(`../dist/${entry}.js`, import.meta.url));
  const { output } = await (await rolldown({ input, external })).generate({ minify: true });
  return gzipSync(output[0].code, { level: 9 }).length;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const entry of ["index", "react", "reducer", "follow"]) console.log(entry, await gzippedSize(entry));
  console.log("index with graphql-ws", await gzippedSize("index", []));
}
