import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";

/** A proxy whose connections a test can cut, as a lost network would. */
export abstract class CuttableProxy {
  url = "";
  protected isCut = false;
  protected readonly sockets = new Set<Socket>();
  protected abstract readonly listener: Server;

  cut() {
    this.isCut = true;
    for (const socket of this.sockets) socket.destroy();
  }

  mend() {
    this.isCut = false;
  }

  stop() {
    this.cut();
    this.listener.close();
  }
}

/** Listens on a free port of the loopback address, and gives its URL. */
export async function listen(listener: Server) {
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
}
