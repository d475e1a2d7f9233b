import { createServer, request } from "node:http";
import { connect } from "node:net";
import { CuttableProxy, listen } from "./proxy";

/** Serves a server under a prefix, which it strips. Unlike a browser's offline mode, a cut binds a service worker too. */
export class PrefixProxy extends CuttableProxy {
  protected readonly listener = createServer();

  static async start(target: string, prefix: string) {
    const proxy = new PrefixProxy();
    proxy.forward(new URL(target), prefix);
    proxy.url = (await listen(proxy.listener)) + prefix;
    return proxy;
  }

  private forward({ hostname, port }: URL, prefix: string) {
    this.listener.on("connection", (socket) => (this.isCut ? socket.destroy() : this.sockets.add(socket)));
    this.listener.on("request", (incoming, outgoing) => {
      const { url = "", method, headers } = incoming;
      if (!url.startsWith(`${prefix}/`)) return outgoing.writeHead(404).end();
      const options = { hostname, port, method, headers, path: url.slice(prefix.length), agent: false };
      const onward = request(options, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
      );
      incoming.pipe(onward).on("error", () => outgoing.destroy());
    });
    this.listener.on("upgrade", ({ url = "", headers }, socket) => {
      const onward = connect(+port, hostname);
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
      onward.write(`GET ${url.slice(prefix.length)} HTTP/1.1\r\n${lines.join("")}\r\n`);
      this.sockets.add(onward);
      socket.on("error", () => onward.destroy()).pipe(onward);
      onward.on("error", () => socket.destroy()).pipe(socket);
    });
  }
}
