import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { CuttableProxy, listen } from "../../tests/support/proxy";

const ROUND_TRIP_MS = 600;

/** A slow line to a server. It delays TCP, so unlike a browser's throttling it binds WebSockets too. */
export class SlowLine extends CuttableProxy {
  /** Where the server is to listen. */
  target = "";
  protected readonly listener = createServer({ allowHalfOpen: true, noDelay: true });

  static async start() {
    const line = new SlowLine();
    line.listener.on("connection", (near) => {
      if (line.isCut) return near.destroy();
      const { hostname: host, port } = new URL(line.target);
      const far = connect({ host, port: +port, allowHalfOpen: true, noDelay: true });
      line.carry(near, far);
      line.carry(far, near);
    });
    line.url = await listen(line.listener);
    const spare = createServer();
    line.target = await listen(spare);
    await once(spare.close(), "close");
    return line;
  }

  private carry(from: Socket, to: Socket) {
    // Timers of one length fire in the order in which they were set, so the bytes keep theirs.
    const later = (deliver: () => void) => setTimeout(deliver, ROUND_TRIP_MS / 2);
    this.sockets.add(from);
    from.on("data", (bytes) => later(() => to.write(bytes)));
    from.on("end", () => later(() => to.end()));
    from.on("error", () => later(() => to.destroy()));
    from.on("close", () => this.sockets.delete(from));
  }
}
