// node resume.mjs URL TOKEN cut|wait
// Every client follows a slow reply through a relay. Once all have had text, the relay cuts them off (`cut`), or
// the caller is told to (`wait`). When text has come again, they stop the turn and report what they hold.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { writeEvent } from "../../../examples/client/apollo-cache.mjs";
import { appended, follow } from "../../../examples/client/follow.mjs";
import { clients } from "./clients.mjs";
import { operations } from "./operations.mjs";

const [url, token, how] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${token}` };
const sockets = new Set();
const relay = createServer((socket) => {
  sockets.add(socket);
  pipeline(socket, connect(new URL(url).port, "127.0.0.1"), socket, () => sockets.delete(socket));
}).listen(0, "127.0.0.1");
await once(relay, "listening");

const waiting = new Set(Object.keys(clients));
let isBroken = false;

async function breakConnections() {
  if (how === "cut") {
    for (const socket of sockets) socket.destroy();
  } else {
    console.log("streaming");
    await once(process.stdin, "data");
  }
  isBroken = true;
}

async function run(name) {
  const client = clients[name](`http://127.0.0.1:${relay.address().port}/graphql`, headers);
  const direct = clients[name](`${url}/graphql`, headers);
  const sent = await direct.request(operations.SendMutation, { text: "slow 10000" });
  const conversationId = sent.sendMessage.conversation.id;
  const done = new AbortController();
  const report = { afters: [], loads: 0 };
  let items, turnId;
  let textsSinceBreak = 0;
  await follow({
    signal: done.signal,
    async load() {
      const { conversation } = await client.request(operations.ConversationQuery, { conversationId });
      report.loads++;
      items = structuredClone(conversation.items.nodes);
      turnId = conversation.latestTurn.id;
      return conversation.items.sequence;
    },
    async *subscribe(after) {
      report.afters.push(after);
      const results = client.subscribe(operations.ConversationEventsSubscription, { conversationId, after });
      for await (const data of results) yield data.conversationEvents;
    },
    apply(event) {
      if (client.cache) writeEvent(client.cache, conversationId, event);
      if (event.item) items[event.item.position] = { ...event.item };
      if (event.conversation?.status === "IDLE") done.abort();
      if (event.__typename !== "TextAppended") return;
      const item = items.find(({ id }) => id === event.itemId);
      item.text = appended(item.text, event);
      report.streamed = items.map(({ text }) => text);
      if (client.cache) report.cached = cachedTexts(client.cache, conversationId);
      if (waiting.delete(name) && !waiting.size) breakConnections();
      // Text that was on its way at the break does not show that the stream was taken up again.
      const isResumed = isBroken && (report.afters.length > 1 || name.endsWith("retries"));
      if (isResumed && ++textsSinceBreak === 5) direct.request(operations.StopMutation, { turnId });
    },
  });
  return [name, { ...report, conversationId, held: items.map(({ text }) => text) }];
}

function cachedTexts(cache, conversationId) {
  const { conversation } = cache.readQuery({ query: operations.ConversationQuery, variables: { conversationId } });
  return conversation.items.nodes.map(({ text }) => text);
}

const reports = await Promise.all(Object.keys(clients).map(run));
process.stdout.write(`${JSON.stringify(Object.fromEntries(reports))}\n`, () => process.exit());
