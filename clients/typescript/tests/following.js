import assert from "node:assert/strict";
import { it } from "node:test";
import { connect, followUntil, isIdle, next, texts, until } from "./support/clients.js";
import { Proxy } from "./support/proxy.js";
import { server } from "./support/server.js";

const replyLength = (state) => texts(state, "AgentMessage").join("").length;

export default () => {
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

    await Promise.all([thread.loadOlder(0), thread.loadOlder()]);
    const all = thread.store.getState();
    assert.deepEqual(
      [all.items.map(({ position }) => position), all.hasOlder],
      [[...Array(71).keys()], false],
    );

    await client.mutate("deleteConversation", { conversationId });
    const gone = await until(thread.store, ({ error }) => error);
    assert.deepEqual([gone.error.code, gone.items, gone.status], ["NOT_FOUND", [], null]);
  });

  it("shows another version in place of the one that it held", async (test) => {
    const [client, other] = [connect(test), connect(test)];
    const { conversationId, message } = await client.send({ text: "slow 1" });
    const thread = client.thread(conversationId);
    thread.follow();
    const before = await until(thread.store, isIdle);
    const lines = new Set();
    thread.store.subscribe((state) => lines.add(texts(state, "UserMessage").join()));

    await client.mutate("editMessage", { itemId: message.id, text: "slow 2" });
    await until(thread.store, (state) => isIdle(state) && texts(state, "UserMessage")[0] === "slow 2");
    await other.mutate("selectTurnVersion", { turnId: message.turn.id });
    const after = await until(thread.store, ({ items }) => items[0].id === message.id);
    assert.deepEqual(texts(after, "AgentMessage"), texts(before, "AgentMessage"));
    assert.deepEqual([after.items[0].turn.versions.length, [...lines].sort()], [2, ["slow 1", "slow 2"]]);
  });

  it("runs a tool once though its result is lost on the way, and passes on what it throws", async (test) => {
    const proxy = await Proxy.open(test);
    proxy.judge = (text) => (text.includes("ResolveClientToolCall") && !proxy.counts.drop ? "drop" : "pass");
    const inputs = [];
    const run = (input) =>
      inputs.push(input) === 1 ? { shown: true } : Promise.reject(new Error("No screen"));
    const parameters = { type: "object", properties: { run: { type: "string" } } };
    const client = connect(test, {
      url: proxy.url,
      tools: { open_run: { description: "Opens", parameters, run } },
    });
    const { conversationId } = await client.send({ text: "open" });
    await client.send({ conversationId, text: "open" });

    const state = await followUntil(client.thread(conversationId), isIdle);
    const calls = state.items.filter((item) => item.__typename === "ClientToolCall");
    assert.deepEqual(
      calls.map(({ callState }) => callState),
      ["SUCCEEDED", "FAILED"],
    );
    assert.match(texts(state, "AgentMessage").join(), /{"shown":true}.*No screen/s);
    assert.deepEqual([inputs, proxy.counts.drop], [[{ run: "warm-up" }, { run: "warm-up" }], 1]);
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
};
