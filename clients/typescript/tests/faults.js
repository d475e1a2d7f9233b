import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { connect, Disk, followUntil, isIdle, texts, until } from "./support/clients.js";
import { Proxy } from "./support/proxy.js";
import { server } from "./support/server.js";

const SEEDS = (process.env.FAULT_SEEDS ?? "1,2,3").split(",").map(Number);
const STEPS = 40;

/** The Lehmer generator, as numbers from 0 to 1. */
function seeded(seed) {
  let state = seed * 7919;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** A user on a bad network, whose other device has a good one. */
class Walk {
  disk = new Disk();
  said = [];

  constructor(test, seed) {
    Object.assign(this, { test, seed, random: seeded(seed), desk: connect(test) });
  }

  async begin() {
    this.proxy = await Proxy.open(this.test);
    this.id = (await this.desk.send({ text: "long 60" })).conversationId;
    await followUntil(this.desk.thread(this.id), isIdle);
    const random = seeded(this.seed + 1000);
    this.proxy.judge = () => {
      const chance = random();
      return chance < 0.04 ? "drop" : chance < 0.07 ? "freeze" : chance < 0.3 ? 200 * random() : "pass";
    };
    this.openTab();
  }

  openTab() {
    this.storage = this.disk.tab();
    const limits = { silenceMs: 1500, timeoutMs: 1500 };
    this.client = connect(this.test, { url: this.proxy.url, storage: this.storage, ...limits });
    this.thread = this.client.thread(this.id);
    this.thread.follow();
    this.client.inbox.follow();
  }

  async step(number) {
    const { client, desk, thread, id: conversationId } = this;
    const turnId = thread.store.getState().conversation?.latestTurn.id ?? "none";
    const send = (script) => {
      this.said.push(`${script} (${number})`);
      void client.send({ conversationId, text: this.said.at(-1) });
    };
    const actions = [
      () => send("slow 4"),
      () => send("think"),
      () => send("long 3"),
      () => void client.mutate("stopTurn", { turnId }).catch(() => {}),
      () => void client.mutate("rateTurn", { turnId, rating: "UP" }).catch(() => {}),
      () => void thread.loadOlder().catch(() => {}),
      () => client.draft(conversationId).edit({ text: (this.typed = `${this.typed ?? ""}${number} `) }),
      () => desk.mutate("renameConversation", { conversationId, title: `Title ${number}` }),
      () => desk.mutate(number % 2 ? "pinConversation" : "unpinConversation", { conversationId }),
      () => (number % 2 ? this.reload() : this.proxy.freezeAll()),
    ];
    await actions[Math.floor(this.random() * actions.length)]();
    // This pause waits for nothing. It spreads the actions over the replies and the faults.
    await sleep(this.random() * 150);
  }

  async reload() {
    await this.disk.written();
    this.storage.isOpen = false;
    this.client.pause();
    this.openTab();
    await this.disk.written();
  }

  async steps(from, to) {
    for (let number = from; number < to; number++) await this.step(number);
  }

  /** The faults end, and the server finishes its work. */
  async settle() {
    this.proxy.judge = () => "pass";
    await until(this.client.outbox.store, ({ messages }) => !messages.length);
    const isDone = (state) => isIdle(state) && state.conversation.draft.text === (this.typed ?? "");
    const { conversation } = await followUntil(this.desk.thread(this.id), isDone);
    // A new version makes the stream ask for a resync.
    const { userErrors } = await this.desk.mutate("regenerateTurn", { turnId: conversation.latestTurn.id });
    assert.deepEqual(userErrors, []);
    await followUntil(this.desk.thread(this.id), isDone);
  }

  async compare() {
    const witness = connect(this.test);
    const fresh = await whole(witness.thread(this.id));
    assert.deepEqual(texts(fresh.getState(), "UserMessage"), ["long 60", ...this.said]);
    const held = await whole(this.thread);
    // A request that was delayed can still arrive, and both then follow it.
    await agreement(held, fresh, ({ sequence }) => sequence);
    assert.deepEqual(held.getState(), fresh.getState(), `seed ${this.seed}`);

    // A row's own sequence also rises with changes that the inbox does not tell of.
    const rows = ({ list, viewer }) => [viewer, list.slice(0, 20).map((row) => ({ ...row, sequence: 0 }))];
    witness.inbox.follow();
    await until(witness.inbox.store, ({ isFresh }) => isFresh);
    await agreement(this.client.inbox.store, witness.inbox.store, rows);
  }
}

function agreement(one, other, select) {
  const agree = () => isDeepStrictEqual(select(one.getState()), select(other.getState()));
  return Promise.race([until(one, agree), until(other, agree)]);
}

async function whole(thread) {
  thread.follow();
  await until(thread.store, ({ isFresh }) => isFresh);
  // A request can still meet a connection that was frozen earlier.
  while (thread.store.getState().hasOlder) await thread.loadOlder(0).catch(() => {});
  return thread.store;
}

export default () => {
  it("ends with a fresh snapshot's state, through reloads and a killed server", async (test) => {
    const walks = SEEDS.map((seed) => new Walk(test, seed));
    const all = (act) => Promise.all(walks.map(act));
    await all((walk) => walk.begin());
    await all((walk) => walk.steps(0, STEPS / 2));
    await server.kill();
    await server.start();
    await all((walk) => walk.steps(STEPS / 2, STEPS));
    await all((walk) => walk.settle());
    await all((walk) => walk.compare());
    const total = (fault) => walks.reduce((sum, { proxy }) => sum + proxy.counts[fault], 0);
    assert.ok(["drop", "freeze", "delay"].every(total));
    test.diagnostic(`${total("drop")} drops, ${total("freeze")} freezes, ${total("delay")} delays`);
  });
};
