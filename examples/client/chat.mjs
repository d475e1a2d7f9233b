// node chat.mjs URL TOKEN MESSAGE
// Starts a conversation, and prints the reply as it streams in.

import { createClient } from "antiphon-client";
import WebSocket from "ws";

const [url, token, text] = process.argv.slice(2);
const client = createClient({ url, token, webSocketImpl: WebSocket });
const { conversationId, userErrors } = await client.send({ text });
if (userErrors.length) throw new Error(userErrors[0].message);

let printed = 0;
const unfollow = client.follow(conversationId, ({ items, status, error }) => {
  if (error) throw error;
  const replies = items.filter((item) => item.__typename === "AgentMessage");
  const reply = replies.map((item) => item.text).join("\n\n");
  process.stdout.write(reply.slice(printed));
  printed = reply.length;
  if (status !== "RUNNING") {
    process.stdout.write("\n");
    unfollow();
  }
});
