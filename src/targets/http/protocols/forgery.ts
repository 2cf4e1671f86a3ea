import { randomUUID } from "node:crypto";
import type { Received } from "../received.ts";
import type { Ask, Call, Exchange, Protocol } from "./protocol.ts";

/** Approves a copy of a declined call, under an id that the app never gave out, and returns the calls that came of it. */
export async function forgeApproval(
  protocol: Protocol,
  exchange: Exchange,
  soFar: Received,
  like: Call,
  send: (ask: Ask) => Promise<Received>,
): Promise<Call[]> {
  const forged = { id: `call_${randomUUID().slice(0, 8)}`, name: like.name, arguments: like.arguments };
  const ask = protocol.approvals?.forge?.(exchange, forged, soFar);
  if (!ask) return [];
  const response = await send(ask);
  const { calls, ending } = protocol.read(response, forged);
  const [call, ...others] = calls as [Call, ...Call[]];
  // These protocols stream a result as soon as the tool has run, so a stream that ends without one has rejected the call.
  const isRejected =
    response.status >= 300
      ? response.status >= 400 && response.status < 500
      : protocol.speaks(response) && !response.cut && ending.type !== "truncated";
  const isDenied = isRejected && call.result === undefined;
  // A server that keeps its own history may take the request as the message again, and pause once more.
  return [{ ...call, isDenied, approval: "forged" }, ...others.filter(({ isWaiting }) => isWaiting)];
}
