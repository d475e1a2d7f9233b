import type { ItemFragment, SendMessageMutation } from "./generated/types.js";

export type * from "./generated/types.js";

export type ItemOf<Name extends ItemFragment["__typename"]> = Extract<ItemFragment, { __typename: Name }>;
export type UserMessageItem = ItemOf<"UserMessage">;
export type UserError = SendMessageMutation["payload"]["userErrors"][number];
