// Keeping Apollo Client's cache in step with `ConversationEventsSubscription`.

import { appendText } from "antiphon-client/reducer";

/** Options for `InMemoryCache`. Ids are unique across types, so an event's `itemId` finds its item. */
export function cacheOptions(possibleTypes) {
  return { possibleTypes, dataIdFromObject: (object) => object.id };
}

/**
 * Apollo itself stores each event's objects under their ids. That leaves appended text, and a new item's
 * place in the list.
 */
export function writeEvent(cache, conversationId, event) {
  if (event.__typename === "TextAppended") {
    cache.modify({ id: event.itemId, fields: { text: (held) => appendText(held, event) } });
  } else if (event.__typename === "ItemChanged") {
    const items = (page, { readField, toReference }) => {
      const position = (node) => readField("position", node);
      const isEarlier = page.pageInfo.hasPreviousPage && event.item.position < position(page.nodes[0]);
      if (isEarlier || page.nodes.some((node) => position(node) === event.item.position)) return page;
      const nodes = [...page.nodes, toReference(event.item.id)];
      return { ...page, nodes: nodes.sort((a, b) => position(a) - position(b)) };
    };
    cache.modify({ id: conversationId, fields: { items } });
  } else if (event.__typename === "ConversationDeleted") {
    cache.evict({ id: conversationId });
  }
}
