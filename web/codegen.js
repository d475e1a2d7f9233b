// Checks every .graphql file under src against the server's schema, and writes their types.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { codegen } from "@graphql-codegen/core";
import * as documentNodes from "@graphql-codegen/typed-document-node";
import * as operations from "@graphql-codegen/typescript-operations";
import { buildASTSchema, isAbstractType, parse } from "graphql";

const read = (path) => parse(readFileSync(path, "utf8"));
const schema = read("../schema.graphql");
const schemaAst = buildASTSchema(schema);
const documents = readdirSync("src", { recursive: true })
  .filter((path) => path.endsWith(".graphql"))
  .sort()
  .map((path) => `src/${path}`)
  // The app's own mutations select what the client holds, so that it can take their answers in.
  .concat("../clients/typescript/src/fragments.graphql")
  .map((location) => ({ location, document: read(location) }));

const types = await codegen({
  filename: "graphql.ts",
  schema,
  schemaAst,
  documents,
  plugins: [{ operations: {} }, { documentNodes: {} }],
  pluginMap: { operations, documentNodes },
  config: {
    nonOptionalTypename: true,
    skipTypeNameForRoot: true,
    useTypeImports: true,
    // As text, a fragment is in the bundle once, and not again in each operation that uses it.
    documentMode: "graphQLTag",
    gqlImport: "@apollo/client#gql",
    scalars: { DateTime: "string", CalendarDay: "string", JSON: "unknown", ID: "string" },
  },
});

// Apollo's cache needs these to match a fragment on an interface.
const possibleTypes = Object.values(schemaAst.getTypeMap())
  .filter(isAbstractType)
  .map((type) => [type.name, schemaAst.getPossibleTypes(type).map(({ name }) => name)]);

mkdirSync("src/generated", { recursive: true });
writeFileSync(
  "src/generated/graphql.ts",
  `${types}\nexport const possibleTypes = ${JSON.stringify(Object.fromEntries(possibleTypes))};\n`,
);
