import assert from "node:assert/strict";
import { it } from "node:test";
import { appendText, newer, placeItem, reduce } from "antiphon-client/reducer";

const open = {
  id: "b",
  position: 5,
  text: "abc",
  status: "IN_PROGRESS",
  turn: { id: "t", status: "RUNNING" },
};
const old = { id: "a", position: 2, text: "old", status: "COMPLETED", turn: null };
const state = { sequence: 7, conversation: { sequence: 7 }, items: [old, open] };

export default () => {
  it("applies a piece of text once, and never past a hole", () => {
    assert.equal(appendText("🎼 ab", { offset: 5, text: "c" }), "🎼 abc");
    assert.equal(appendText("abc", { offset: 1, text: "bcd" }), "abcd");
    assert.equal(appendText("abc", { offset: 0, text: "ab" }), "abc");
    assert.equal(appendText("abc", { offset: 4, text: "e" }), "abc");
  });

  it("places items by position, and lets nothing late undo what is newer", () => {
    assert.deepEqual(placeItem([open], old), [old, open]);
    assert.deepEqual(placeItem([open], { ...open, text: "" }), [open]);
    assert.deepEqual(newer({ sequence: 9 }, { sequence: 8 }), { sequence: 9 });
    assert.equal(
      reduce(state, { __typename: "ItemChanged", sequence: 7, item: { ...old, text: "" } }),
      state,
    );
  });

  it("changes only the items that an event is about", () => {
    const grown = reduce(state, {
      __typename: "TextAppended",
      sequence: 8,
      itemId: "b",
      offset: 3,
      text: "d",
    });
    const ended = reduce(grown, {
      __typename: "TurnChanged",
      sequence: 9,
      turn: { id: "t", status: "STOPPED" },
    });
    assert.deepEqual(ended.items[1], { ...open, text: "abcd", turn: { id: "t", status: "STOPPED" } });
    assert.equal(ended.items[0], old);
  });

  it("passes over unknown events, and items that are not paged in", () => {
    assert.deepEqual(reduce(state, { __typename: "Novelty", sequence: 8 }), { ...state, sequence: 8 });
    const event = { __typename: "ItemChanged", sequence: 8, item: { id: "z", position: 0 } };
    assert.equal(reduce({ ...state, hasOlder: true }, event).items, state.items);
  });
};
