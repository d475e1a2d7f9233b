// This is compiled against the installed package, and never run.
import { createClient } from "antiphon-client";
import { reduce } from "antiphon-client/reducer";

const client = createClient({ url: "http://127.0.0.1/graphql", token: "token", storage: localStorage });
const { conversationId } = await client.send({ text: "Why does the loss spike?" });
client.follow(conversationId, ({ items }) =>
  items.map((item) => item.__typename === "ToolCall" && item.name),
);

const { turn, userErrors } = await client.mutate("stopTurn", { turnId: "id" });
export const isStopped: boolean = turn?.status === "STOPPED" || userErrors[0]?.code === "NOT_FOUND";

// @ts-expect-error No refusal has this code.
export const isMisspelt = userErrors[0]?.code === "NOTFOUND";
// @ts-expect-error The input lacks its turn.
await client.mutate("stopTurn", {});
// @ts-expect-error There is no such mutation.
await client.mutate("stop", { turnId: "id" });

const own = { sequence: 0, conversation: { title: "" }, items: [{ id: "a", position: 0, mine: true }] };
export const isMine: boolean = reduce(own, { __typename: "ItemChanged", sequence: 1 }).items[0].mine;
