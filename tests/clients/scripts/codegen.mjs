import { codegen } from "@graphql-codegen/core";
import * as operationsPlugin from "@graphql-codegen/typescript-operations";
import { parse } from "graphql";
import { examples, sdl } from "./operations.mjs";

const types = await codegen({
  filename: "types.ts",
  schema: parse(sdl),
  documents: [{ location: "examples", document: examples }],
  config: { omitOperationSuffix: true, strictScalars: true, scalars: JSON.parse(process.argv[2]) },
  plugins: [{ operations: {} }],
  pluginMap: { operations: operationsPlugin },
});
console.log(JSON.stringify(types));
