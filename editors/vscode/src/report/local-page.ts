/** One page on the loopback interface, at a path that the machine's other users cannot guess, for a short time. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";

const LIFETIME_MS = 600_000;

export class LocalPage {
  private server: Server | undefined;
  private timer: NodeJS.Timeout | undefined;

  /** The page that was served before is gone. */
  async serve(html: string): Promise<{ origin: string; path: string }> {
    this.close();
    const path = `/${randomUUID()}/report.html`;
    const server = createServer((request, response) => {
      const isPage = request.url?.split("?")[0] === path;
      response.writeHead(isPage ? 200 : 404, {
        "Content-Type": "text/html; charset=utf-8",
        // A forwarded port can share the editor's origin.
        "Content-Security-Policy": "script-src 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
      });
      response.end(isPage ? html : "Open the report from the editor again.");
    });
    this.server = server;
    this.timer = setTimeout(() => this.close(), LIFETIME_MS);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, path };
  }

  close(): void {
    clearTimeout(this.timer);
    this.server?.close().closeAllConnections();
    this.server = undefined;
  }
}
