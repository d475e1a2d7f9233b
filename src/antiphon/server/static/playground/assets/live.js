// Follows one conversation, and draws it beside GraphiQL.
import { reduce } from "./reducer.js";

const FRAGMENTS = `
  fragment C on Conversation { id status latestTurn { id error } pendingRequest { id } queue { id text } }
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

export const live = { state: null };
const element = (id) => document.getElementById(id);

export async function follow(post, socket) {
  for (;;) {
    try {
      const { data, errors } = await post({ query: OPEN });
      if (errors?.[0].extensions.code === "UNAUTHENTICATED") {
        element("status").textContent = "Not signed in";
        element("sign-in").hidden = false;
        return;
      }
      const { items, ...conversation } = data.createConversation.conversation;
      show({ conversation, items: items.nodes, sequence: items.sequence });
      const variables = { id: conversation.id, after: items.sequence };
      for await (const result of socket.iterate({ query: EVENTS, variables })) {
        const event = result.data.conversationEvents;
        if (event.__typename === "ResyncRequired") break;
        show(reduce(live.state, event));
      }
    } catch {
      element("status").textContent = "Reconnecting…";
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

function show(state) {
  live.state = state;
  const { status, latestTurn, queue } = state.conversation;
  const transcript = element("transcript");
  const wasAtEnd = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 40;
  const rows = state.items.map((item) => row([item.__typename, item.name, item.status], item.text ?? item.prompt));
  transcript.replaceChildren(...rows, ...(latestTurn?.error ? [row(["Failed"], latestTurn.error)] : []));
  element("queue").replaceChildren(...queue.map((message) => row(["Queued"], message.text)));
  element("status").textContent = status;
  if (wasAtEnd) transcript.scrollTop = transcript.scrollHeight;
}

function row(labels, text = "") {
  const entry = document.createElement("li");
  entry.appendChild(document.createElement("small")).append(labels.filter(Boolean).join(" · "));
  entry.append(text);
  return entry;
}
