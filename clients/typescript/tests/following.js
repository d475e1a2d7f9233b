import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { connect, followUntil, isIdle, next, SUITE, texts, until } from "./support/clients.js";
import { Proxy } from "./support/proxy.js";
import { server } from "./support/server.js";

const replyLength = (state) => texts(state, "AgentMessage").join("").length;

describe("following", SUITE, () => {
  it("goes on after a socket freezes, and after one freezes as it opens", async (test) => {
    const proxy = await Proxy.open(test);
    const client = connect(test, { url: proxy.url, silenceMs: 1000, timeoutMs: 5000 });
    const { conversationId } = await client.send({ text: "slow 10000" });
    const thread = client.thread(conversationId);
    thread.follow();
    await until(thread.store, (state) => replyLength(state) > 20);

    proxy.judge = (text) => (text.includes("Upgrade") && !proxy.counts.freeze ? "freeze" : "pass");
    proxy.freezeAll();
    await until(client.connection, ({ isConnected }) => !isConnected);
    const held = replyLength(thread.store.getState());
    const state = await until(thread.store, (each) => replyLength(each) > held);
    assert.equal(proxy.counts.freeze, 1);
    const counting = `Counting slowly: ${Array.from({ length: 10000 }, (_, index) => index + 1).join(" ")}`;
    assert.ok(counting.startsWith(texts(state, "AgentMessage")[0]));
    await connect(test).mutate("stopTurn", { turnId: state.conversation.latestTurn.id });
  });

  it("asks for a new token when one is revoked, and says so when there is none", async (test) => {
    const create = () => server.command("token", "create", "ada");
    const [first, second] = await Promise.all([create(), create()]);
    let token = first;
    const client = connect(test, { token: async (refused) => (token = refused === first ? second : token) });
    const { conversationId } = await client.send({ text: "hello" });
    const thread = client.thread(conversationId);
    thread.follow();
    await until(thread.store, (state) => state.isFresh && isIdle(state));

    await server.command("token", "revoke", first);
    await until(client.connection, ({ isConnected }) => isConnected && token === second);
    await connect(test, { token: second }).mutate("renameConversation", { conversationId, title: "Renewed" });
    await until(thread.store, ({ conversation }) => conversation.title === "Renewed");

    const stale = connect(test, { token: (refused) => (refused ? second : first) });
    assert.deepEqual((await stale.mutate("pinConversation", { conversationId })).userErrors, []);
    const hopeless = connect(test, { token: first });
    const told = next(hopeless.unauthenticated);
    await assert.rejects(hopeless.send({ text: "hello" }), { code: "UNAUTHENTICATED" });
    await told;
  });

  it("pages older items in, with no gap, and ends when the conversation is deleted", async (test) => {
    const client = connect(test);
    const { conversationId } = await client.send({ text: "long 70" });
    await followUntil(client.thread(conversationId), isIdle);
    const thread = connect(test).thread(conversationId);
    thread.follow();
    const { items, hasOlder } = await until(thread.store, ({ isLoaded }) => isLoaded);
    assert.deepEqual([items.length, hasOlder], [50, true]);

    await Promise.all([thread.loadOlder(), thread.loadOlder()]);
    const all = thread.store.getState();
    assert.deepEqual(
      [all.items.map(({ position }) => position), all.hasOlder],
      [[...Array(71).keys()], false],
    );

    await client.mutate("deleteConversation", { conversationId });
    const gone = await until(thread.store, ({ error }) => error);
    assert.deepEqual([gone.error.code, gone.items, gone.status], ["NOT_FOUND", [], null]);
  });

  it("catches up after a pause, and tells of what was missed", async (test) => {
    const client = connect(test);
    client.inbox.follow();
    await until(client.connection, ({ isConnected }) => isConnected);
    client.pause();
    assert.equal(client.connection.getState().isConnected, false);
    const other = connect(test);
    const { conversationId } = await other.send({ text: "think" });
    await followUntil(other.thread(conversationId), isIdle);
    assert.equal(client.inbox.store.getState().conversations[conversationId], undefined);

    const told = new Promise((resolve) =>
      client.inbox.notifications.subscribe((each) => each.about.id === conversationId && resolve(each)),
    );
    client.resume();
    assert.match((await told).preview, /408/);
    await until(client.inbox.store, ({ list }) =>
      list.some(({ id, isUnread }) => id === conversationId && isUnread),
    );
  });
});
