import { expect, test } from "@playwright/test";
import { addPage, appendText, follow, newer, placeItem, type Stream } from "../src/stream/follow";

test("a piece of text is applied once, and never past a hole", () => {
  expect(appendText("🎼 ab", { offset: 5, text: "c" })).toBe("🎼 abc");
  expect(appendText("abc", { offset: 1, text: "bcd" })).toBe("abcd");
  expect(appendText("abc", { offset: 0, text: "ab" })).toBe("abc");
  expect(appendText("abc", { offset: 4, text: "e" })).toBe("abc");
});

test("items go by position, and nothing late undoes what is newer", () => {
  const open = { position: 5, text: "abc", status: "IN_PROGRESS" };
  const old = { position: 2, text: "old", status: "COMPLETED" };
  expect(placeItem([open], old)).toEqual([old, open]);
  expect(placeItem([open], { ...open, text: "" })).toEqual([open]);
  expect(addPage([open], [old, { ...open, text: "a" }])).toEqual([old, open]);
  expect(newer({ sequence: 9 }, { sequence: 8 })).toEqual({ sequence: 9 });
});

test("a failure resumes from the last event, and a resync from a new snapshot", async () => {
  type Event = { __typename: string; sequence: number };
  const snapshots = [10, 3];
  const afters: number[] = [];
  const script: Stream<Event>["subscribe"] = (after, sink) => {
    afters.push(after);
    queueMicrotask(() => {
      if (after === 10) {
        sink.next({ __typename: "TextAppended", sequence: 12 });
        sink.error(new Error("closed"));
      } else if (after === 12) sink.next({ __typename: "ResyncRequired", sequence: 2 });
    });
    return { unsubscribe() {} };
  };
  const stop = follow<Event>({
    snapshot: () => Promise.resolve({ sequence: snapshots.shift()!, install() {} }),
    subscribe: script,
    apply() {},
    failed: () => true,
  });
  await expect.poll(() => afters).toEqual([10, 12, 3]);
  stop();
});
