import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useState } from "react";
import type { Api } from "../api/api";
import { type Kind, useChanges } from "./changes";
import { useReading } from "./useReading";

const AT_A_TIME = 50;
const LARGEST_PAGE = 200;

export type Place = { first: number; after: string | null };

interface Page<Node> {
  nodes: Node[];
  totalCount?: number | null;
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

type ReadPage<Node> = (place: Place) => Promise<Page<Node> | null>;

/** For a query that names its connection `list`. A tracker that cannot count still gives its page. */
export function pagesOf<Node, Variables extends OperationVariables>(
  api: Api,
  query: TypedDocumentNode<{ list: Page<Node> | null }, Variables>,
  variables: NoInfer<Omit<Variables, keyof Place>>,
): ReadPage<Node> {
  return async (place) => {
    const { data, error } = await api.queryInPart(query, { ...variables, ...place } as unknown as Variables);
    if (!data?.list) throw error as Error;
    return data.list;
  };
}

/** Reads a list from its start, until it has `count` entries. */
export async function readList<Node>(read: ReadPage<Node>, count: number) {
  const nodes: Node[] = [];
  for (let after: string | null = null; ;) {
    const page: Page<Node> | null = await read({
      first: Math.min(count - nodes.length, LARGEST_PAGE),
      after,
    });
    nodes.push(...(page?.nodes ?? []));
    const hasMore = page?.pageInfo.hasNextPage ?? false;
    if (!page || !hasMore || nodes.length >= count) return { nodes, hasMore, totalCount: page?.totalCount };
    after = page.pageInfo.endCursor;
  }
}

/** A list of the project's that follows its tracker. */
export function useList<Node extends { id: string } | { key: string }, Variables>(
  kind: Kind,
  variables: Variables,
  read: ReadPage<Node>,
  atATime = AT_A_TIME,
) {
  const keyOf = (node: Node) => ("id" in node ? node.id : node.key);
  return usePages(useChanges(kind), variables, read, { keyOf, atATime });
}

/**
 * A list that is read again whenever `changes` changes. A change can move any entry to any page, so all that is
 * shown is replaced in one go. `list.variables` are those that it was read with, and `more` holds the props of `More`.
 */
export function usePages<Node, Variables>(
  changes: unknown,
  variables: Variables,
  read: ReadPage<Node>,
  { keyOf, atATime = AT_A_TIME }: { keyOf: (node: Node) => string; atATime?: number },
) {
  const subject = JSON.stringify(variables);
  const [asked, setAsked] = useState({ subject, count: atATime });
  if (asked.subject !== subject) setAsked({ subject, count: atATime });

  const { value: list, error } = useReading([changes, asked], async () => {
    const { nodes, ...rest } = await readList(read, asked.count);
    // An entry that moved between the reads of two pages came twice.
    const distinct = new Map(nodes.map((node) => [keyOf(node), node]));
    return { ...rest, nodes: [...distinct.values()], variables, asked };
  });
  const more = list?.hasMore && {
    cursor: JSON.stringify(list.asked),
    load: () => Promise.resolve(setAsked({ ...list.asked, count: list.asked.count + atATime })),
  };
  return { list, error, more };
}
