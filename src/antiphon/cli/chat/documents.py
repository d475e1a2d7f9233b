_FRAGMENTS = """
fragment State on Conversation {
    id status
    latestTurn { id status error }
    queue { id text }
    pendingRequest {
        __typename id prompt toolCall { arguments }
        ... on Question { options }
        ... on NetworkRequest { domains }
    }
}
fragment Entry on Item {
    __typename id position turn { id }
    ... on UserMessage { text queuedMessageId attachments { label } }
    ... on AgentMessage { text status }
    ... on Reasoning { text status }
    ... on ToolCall { name arguments text status }
    ... on Notice { text }
    ... on Chart { title }
    ... on FileItem { name size url }
    ... on PendingRequest { prompt }
    ... on Question { answer outcome: state }
    ... on NetworkRequest { grantedDomains networkOutcome: decision }
    ... on Approval { approvalOutcome: decision }
}"""

SNAPSHOT = (
    """query ($id: ID!) {
    conversation(id: $id) { ...State items(last: 50) { sequence nodes { ...Entry } } }
}"""
    + _FRAGMENTS
)

EVENTS = (
    """subscription ($id: ID!, $after: Int!) {
    event: conversationEvents(conversationId: $id, after: $after) {
        __typename sequence
        ... on TextAppended { itemId offset text }
        ... on ItemChanged { item { ...Entry } }
        ... on TurnChanged { turn { id status error } }
        ... on ConversationChanged { conversation { ...State } }
    }
}"""
    + _FRAGMENTS
)

SENT = "conversation { id sequence } message { turn { id } } queuedMessage { id }"
CHOICES = "{ agents { id name } projects(first: 200) { nodes { id name } } }"
RECENT = "{ conversations(first: 20) { nodes { id title } } }"
