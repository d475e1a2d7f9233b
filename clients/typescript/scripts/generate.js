// Writes src/generated from the server's schema: an operation for every mutation, and the types of them all.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { codegen } from "@graphql-codegen/core";
import * as operations from "@graphql-codegen/typescript-operations";
import {
  buildASTSchema,
  getNamedType,
  isAbstractType,
  isLeafType,
  isRequiredArgument,
  Kind,
  parse,
  print,
  stripIgnoredCharacters,
  visit,
} from "graphql";

const read = (path) => readFileSync(path, "utf8");
const schema = parse(read("../../schema.graphql"));
const schemaAst = buildASTSchema(schema);
const written = read("src/fragments.graphql") + read("src/operations.graphql");
const mutations = Object.values(schemaAst.getMutationType().getFields());

const capitalised = (name) => name[0].toUpperCase() + name.slice(1);
const hasFragment = ({ name }) => written.includes(`fragment ${name} on ${name} {`);
const takesInput = ({ args }) => args.length === 1 && args[0].name === "input";

/** A type's fragment if it has one, or else its plain fields and, for `depth` levels more, its objects. */
function selection(type, depth) {
  if (isLeafType(type)) return "";
  const known = [type, ...(type.getInterfaces?.() ?? [])].find(hasFragment);
  if (known) return `{ ...${known.name} }`;
  const fields = Object.values(type.getFields?.() ?? {})
    .filter((field) => !field.deprecationReason && !field.args.some(isRequiredArgument))
    .filter((field) => depth > 0 || isLeafType(getNamedType(field.type)))
    .map((field) => `${field.name} ${selection(getNamedType(field.type), depth - 1)}`);
  return `{ ${fields.join(" ")} ${isAbstractType(type) || !fields.length ? "__typename" : ""} }`;
}

function operation({ name, args, type }) {
  const list = (each) => (args.length ? `(${args.map(each).join(", ")})` : "");
  const parameters = list((each) => `$${each.name}: ${each.type}`);
  const field = `${name}${list((each) => `${each.name}: $${each.name}`)}`;
  return `mutation ${capitalised(name)}${parameters} { payload: ${field} ${selection(getNamedType(type), 1)} }`;
}

/** Every object then says what it is, as in Apollo's and urql's caches. */
function withTypenames(document) {
  const typename = { kind: Kind.FIELD, name: { kind: Kind.NAME, value: "__typename" } };
  return visit(document, {
    Field: {
      leave: (field) =>
        field.selectionSet && {
          ...field,
          selectionSet: { ...field.selectionSet, selections: [typename, ...field.selectionSet.selections] },
        },
    },
  });
}

const document = parse(written + mutations.map(operation).join("\n"));
const types = await codegen({
  filename: "types.ts",
  schema,
  schemaAst,
  documents: [{ location: "operations", document }],
  plugins: [{ operations: {} }],
  pluginMap: { operations },
  config: {
    nonOptionalTypename: true,
    skipTypeNameForRoot: true,
    namingConvention: "keep",
    scalars: { DateTime: "string", CalendarDay: "string", JSON: "unknown", ID: "string" },
  },
});

function signature(mutation) {
  const name = `${capitalised(mutation.name)}Mutation`;
  const input = `${name}Variables${takesInput(mutation) ? '["input"]' : ""}`;
  const description = (mutation.description ?? "").replaceAll("*/", "* /");
  return `  /** ${description} */\n  ${mutation.name}: { input: ${input}; payload: ${name}["payload"] };`;
}

const { definitions } = withTypenames(document);
function texts(kind) {
  const chosen = definitions.filter((each) => each.kind === kind);
  const entries = chosen.map((each) => [each.name.value, stripIgnoredCharacters(print(each))]);
  return JSON.stringify(Object.fromEntries(entries), null, 2);
}

mkdirSync("src/generated", { recursive: true });
writeFileSync(
  "src/generated/types.ts",
  `${types}\nexport interface Mutations {\n${mutations.map(signature).join("\n")}\n}\n`,
);
writeFileSync(
  "src/generated/documents.ts",
  `export const operations: Record<string, string> = ${texts(Kind.OPERATION_DEFINITION)};\n` +
    `export const fragments: Record<string, string> = ${texts(Kind.FRAGMENT_DEFINITION)};\n`,
);
