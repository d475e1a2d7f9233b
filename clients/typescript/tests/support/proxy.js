import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { server } from "./server.js";

/** Stands between a client and the server, and treats their connections as a bad network would. */
export class Proxy {
  /** Says what becomes of each chunk: "pass", "drop" or "freeze" its connection, or a delay in milliseconds. */
  judge = () => "pass";
  counts = { drop: 0, freeze: 0, delay: 0 };
  links = new Set();

  static async open(test) {
    const proxy = new Proxy();
    const listener = createServer((socket) => proxy.link(socket)).listen(0, "127.0.0.1");
    await once(listener, "listening");
    proxy.url = `http://127.0.0.1:${listener.address().port}/graphql`;
    test.after(() => {
      listener.close();
      for (const link of proxy.links) link.drop();
    });
    return proxy;
  }

  link(near) {
    const far = connect(server.port, "127.0.0.1");
    const link = {
      isFrozen: false,
      drop: () => {
        near.destroy();
        far.destroy();
        this.links.delete(link);
      },
    };
    this.links.add(link);
    this.relay(link, near, far, "up");
    this.relay(link, far, near, "down");
    near.on("close", link.drop);
  }

  relay(link, from, to, direction) {
    let line = Promise.resolve();
    // A frozen connection stays open and says nothing, not even that its other end has gone.
    const inTurn = (step) => (line = line.then(() => link.isFrozen || step()));
    from.on("error", () => {});
    from.on("close", () => inTurn(() => to.end()));
    from.on("data", (chunk) =>
      inTurn(async () => {
        const fate = this.judge(chunk.toString("latin1"), direction);
        if (fate !== "pass") this.counts[typeof fate === "number" ? "delay" : fate]++;
        if (fate === "drop") return link.drop();
        if (fate === "freeze") return (link.isFrozen = true);
        if (fate !== "pass") await sleep(fate);
        to.write(chunk);
      }),
    );
  }

  freezeAll() {
    for (const link of this.links) link.isFrozen = true;
  }
}
