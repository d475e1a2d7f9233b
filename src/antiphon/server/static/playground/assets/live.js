// Follows one conversation, and draws it beside GraphiQL.
import { follow, reduce } from "./antiphon-client.js";
import { dataOf, post } from "./api.js";

const FRAGMENTS = `
  fragment C on Conversation {
    id status latestTurn { id error } pendingRequest { __typename id } queue { id text }
  }
  fragment I on Item {
    __typename id position
    ... on UserMessage { text }
    ... on AgentMessage { text status }
    ... on Reasoning { text status }
    ... on ToolCall { name text status }
    ... on Notice { text }
    ... on Summary { text }
    ... on PendingRequest { prompt }
  }`;
// The client key makes this the same conversation at every visit, and on every device.
const OPEN = `mutation {
  createConversation(input: { clientKey: "playground" }) {
    conversation { ...C items { sequence nodes { ...I } } }
  }
} ${FRAGMENTS}`;
const EVENTS = `subscription ($id: ID!, $after: Int!) {
  conversationEvents(conversationId: $id, after: $after) {
    __typename sequence
    ... on ItemChanged { item { ...I } }
    ... on TextAppended { itemId offset text }
    ... on ConversationChanged { conversation { ...C } }
  }
} ${FRAGMENTS}`;
const FORBIDDEN = 4403;

export const live = { state: null };
const changes = new EventTarget();
const element = (id) => document.getElementById(id);

/** Waits for a state that passes the test. */
export async function until(test) {
  while (!test(live.state))
    await new Promise((changed) => changes.addEventListener("change", changed, { once: true }));
}

export async function followConversation(socket) {
  socket.on("connected", () => live.state && show(live.state));

  async function load() {
    const opened = await post({ query: OPEN }).then(dataOf).catch(fail);
    const { items, ...conversation } = opened.createConversation.conversation;
    show({ conversation, items: items.nodes, sequence: items.sequence });
    return items.sequence;
  }

  async function* subscribe(after) {
    const variables = { id: live.state.conversation.id, after };
    try {
      for await (const result of socket.iterate({ query: EVENTS, variables }))
        yield dataOf(result).conversationEvents;
    } catch (error) {
      fail(error);
    }
  }

  function apply(event) {
    if (event.__typename !== "ConversationDeleted") show(reduce(live.state, event));
  }

  for (;;) {
    try {
      // This ends if the conversation is deleted, and then the next round makes another.
      await follow({ load, subscribe, apply });
    } catch (error) {
      if (error.code === "NOT_FOUND") continue;
      element("sign-in").hidden = error.code !== "UNAUTHENTICATED";
      element("token").focus();
      element("status").textContent = error.code === "UNAUTHENTICATED" ? "Not signed in" : error.message;
      return;
    }
  }
}

/** `follow` goes by an error's code in deciding whether to try again. */
function fail(error) {
  element("status").textContent = "Reconnecting…";
  if (Array.isArray(error)) dataOf({ errors: error });
  throw error.code === FORBIDDEN ? { code: "UNAUTHENTICATED" } : error;
}

function show(state) {
  live.state = state;
  const { status, latestTurn, queue } = state.conversation;
  const transcript = element("transcript");
  const wasAtEnd = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 40;
  const rows = state.items.map((item) =>
    row([item.__typename, item.name, item.status], item.text ?? item.prompt),
  );
  transcript.replaceChildren(...rows, ...(latestTurn?.error ? [row(["Failed"], latestTurn.error)] : []));
  element("queue").replaceChildren(...queue.map((message) => row(["Queued"], message.text)));
  element("status").textContent = status;
  if (wasAtEnd) transcript.scrollTop = transcript.scrollHeight;
  changes.dispatchEvent(new Event("change"));
}

function row(labels, text = "") {
  const entry = document.createElement("li");
  entry.appendChild(document.createElement("small")).append(labels.filter(Boolean).join(" · "));
  entry.append(text);
  return entry;
}
