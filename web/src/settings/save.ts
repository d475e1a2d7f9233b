import type { TypedDocumentNode } from "@apollo/client";
import type { Mutation, Payload } from "../api/api";
import { useSession } from "../state/context";
import type { Confirmation } from "../state/layout";

/** After a change the queries on screen are read again, so that a form never closes onto a stale list. */
export function useSave() {
  const session = useSession();

  async function save<Result extends Payload, Input>(
    mutation: Mutation<Result, Input>,
    input: NoInfer<Input>,
  ) {
    const payload = await session.mutate(mutation, input);
    // The change is made even if one of them fails, and that one shows its own error.
    await session.api.apollo.refetchQueries({ include: "active" }).catch(() => {});
    return payload;
  }

  /** Gives an `EditForm` its `readLatest`. */
  const latestBy =
    <Entry extends { __typename: string; id: string }>(
      query: TypedDocumentNode<{ node: { __typename: string } | null }, { id: string }>,
    ) =>
    async ({ id, __typename }: Entry) => {
      const { node } = await session.api.query(query, { id });
      return node?.__typename === __typename ? (node as Entry) : undefined;
    };

  const confirm = (confirmation: Confirmation) => session.layout.setState({ confirmation });
  return { save, latestBy, confirm };
}
