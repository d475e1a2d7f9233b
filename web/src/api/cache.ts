import { type FieldPolicy, InMemoryCache } from "@apollo/client";
import { possibleTypes } from "../generated/graphql";

/** Joins the pages of a connection's `nodes`. A first page starts the list afresh. */
function paged(...keyArgs: string[]): FieldPolicy<{ nodes: unknown[] }> {
  return {
    keyArgs,
    merge: (held = { nodes: [] }, page, { args }) => ({
      ...page,
      nodes: [...(args?.after ? held.nodes : []), ...page.nodes, ...(args?.before ? held.nodes : [])],
    }),
  };
}

export const createCache = () =>
  new InMemoryCache({
    possibleTypes,
    typePolicies: {
      Query: {
        fields: {
          searchConversations: paged("query", "projectId"),
          memories: paged("projectId"),
          reports: paged("projectId"),
          users: paged(),
          agents: { merge: false },
        },
      },
      Conversation: { fields: { networkEvents: paged() } },
      Project: { fields: { members: { merge: false }, invitations: { merge: false } } },
      User: { fields: { tokens: paged() } },
    },
  });
