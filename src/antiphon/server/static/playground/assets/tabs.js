const pending = ({ pendingRequest }, type) =>
  pendingRequest?.__typename === type ? pendingRequest.id : undefined;

// The playground fills in any of these variables that the Variables editor leaves out.
export const automaticVariables = ({ conversation, sequence }) => ({
  conversationId: conversation.id,
  after: sequence,
  turnId: conversation.latestTurn?.id,
  queuedMessageId: conversation.queue.at(-1)?.id,
  questionId: pending(conversation, "Question"),
  requestId: pending(conversation, "NetworkRequest"),
});

export const tabs = [
  `# Press ▶ to send. The reply streams in on the right.
# Send again while the agent works, and the message queues.
#
# Ids such as $conversationId are filled in from the
# conversation on the right, unless you give them yourself.
mutation Send($conversationId: ID!) {
  sendMessage(
    input: {
      conversationId: $conversationId
      text: "Tell me a short story about a lighthouse."
    }
  ) {
    message { id text }
    queuedMessage { id position }
    userErrors { code message }
  }
}`,
  `# Queues three messages behind whatever is running.
# Close this page, and they are done when you return.
mutation Queue($conversationId: ID!) {
  a: sendMessage(input: { conversationId: $conversationId, text: "Slow down, and describe a storm at sea." }) { ...Sent }
  b: sendMessage(input: { conversationId: $conversationId, text: "List five sea birds." }) { ...Sent }
  c: sendMessage(input: { conversationId: $conversationId, text: "What is a tide?" }) { ...Sent }
}

fragment Sent on SendMessagePayload {
  queuedMessage { id position }
  userErrors { code message }
}`,
  `# Interrupts the agent, and runs the last queued message now.
# If none is queued, the playground first queues one.
mutation Promote($queuedMessageId: ID!) {
  promoteQueuedMessage(input: { queuedMessageId: $queuedMessageId }) {
    conversation { queue { position text } }
    userErrors { code message }
  }
}`,
  `# Ends the latest turn. The next queued message starts.
# If the agent is at rest, the playground first starts a turn.
mutation Stop($turnId: ID!) {
  stopTurn(input: { turnId: $turnId }) {
    turn { status }
    userErrors { code message }
  }
}`,
  `# The events behind the pane on the right. This one replays
# from the start, and then shows each event as it comes.
subscription Events($conversationId: ID!) {
  conversationEvents(conversationId: $conversationId, after: 0) {
    __typename
    sequence
    ... on TextAppended { itemId offset text }
    ... on ItemChanged { item { __typename id position } }
    ... on TurnChanged { turn { status error } }
    ... on ConversationChanged { conversation { status queueLength } }
  }
}`,
  `query History {
  conversations(first: 10) {
    nodes {
      id
      title
      status
      items(last: 4) {
        nodes {
          ... on UserMessage { text }
          ... on AgentMessage { text status }
        }
      }
    }
  }
}`,
  `# Answers the question that the agent waits on.
# If there is none, the playground first has it ask one.
mutation Answer($questionId: ID!) {
  answerQuestion(input: { questionId: $questionId, answer: "The first one." }) {
    question { prompt answer }
    userErrors { code message }
  }
}`,
  `# Grants the domains that the agent asks to reach.
# If it asks for none, the playground first has it ask.
# Its code can send anything to what you grant.
mutation Grant($requestId: ID!) {
  grantNetworkAccess(input: { requestId: $requestId }) {
    request { grantedDomains }
    userErrors { code message }
  }
}`,
].map((query) => ({ query }));
