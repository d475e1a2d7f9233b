import { readdirSync, readFileSync } from "node:fs";
import { buildSchema, isAbstractType, parse, separateOperations } from "graphql";

const root = new URL("../../../", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");

export const sdl = read("schema.graphql");
export const examples = parse(
  readdirSync(new URL("examples/operations", root))
    .map((name) => read(`examples/operations/${name}`))
    .join("\n"),
);
export const operations = separateOperations(examples);

export function possibleTypes() {
  const schema = buildSchema(sdl);
  const abstract = Object.values(schema.getTypeMap()).filter(isAbstractType);
  return Object.fromEntries(abstract.map((type) => [type.name, schema.getPossibleTypes(type).map(String)]));
}
