// state: { sequence, conversation, items }, with items in order of position.
export function reduce(state, event) {
  const next = { ...state, sequence: event.sequence };
  switch (event.__typename) {
    case "ItemChanged": {
      const others = state.items.filter((item) => item.id !== event.item.id);
      next.items = [...others, event.item].sort((a, b) => a.position - b.position);
      break;
    }
    case "TextAppended":
      next.items = state.items.map((item) =>
        item.id === event.itemId
          ? { ...item, text: item.text + event.text.slice(item.text.length - event.offset) }
          : item,
      );
      break;
    case "ConversationChanged":
      next.conversation = event.conversation;
      break;
  }
  return next;
}
