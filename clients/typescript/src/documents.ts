import { fragments, operations } from "./generated/documents.js";

/** An operation's whole text. Fragments are joined to it only now, so that a bundle has each of them once. */
export function documentOf(name: string): string {
  const operation = operations[name];
  if (!operation) throw new TypeError(`This client knows no operation ${name}.`);
  const parts = [operation];
  for (let index = 0; index < parts.length; index++) {
    for (const spread of parts[index]!.match(/\.\.\.\w+/g) ?? []) {
      const fragment = fragments[spread.slice(3)];
      if (fragment && !parts.includes(fragment)) parts.push(fragment);
    }
  }
  return parts.join(" ");
}
