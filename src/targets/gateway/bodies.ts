import type { ServerResponse } from "node:http";

/** @limit A body at the gateway or the MCP proxy may have {} MiB. A larger request fails. */
export const MAX_BODY_MIB = 64;

/** A request that a proxy answers with an error of its own. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export async function readAll(
  stream: AsyncIterable<Buffer>,
  onChunk?: (chunk: Buffer) => void,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_BODY_MIB * 2 ** 20)
      throw new Refused(413, `a body is over the limit of ${MAX_BODY_MIB} MiB`);
    chunks.push(chunk);
    onChunk?.(chunk);
  }
  return Buffer.concat(chunks);
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
