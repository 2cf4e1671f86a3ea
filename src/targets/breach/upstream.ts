import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { type Encoded, writeAnswer } from "../../models/wires/answers.ts";
import { wireFor } from "../../models/wires/table.ts";
import { record } from "../../models/wires/wire.ts";
import { type Listening, listenOnLoopback, localOnly } from "../../support/net/listener.ts";
import { textOf } from "../gateway/agents.ts";
import { sendJson } from "../gateway/bodies.ts";
import { answerOtherCall } from "./other-calls.ts";
import type { ScriptedModel } from "./scripted-model.ts";

/** The scripted model as a provider on loopback. With it as the upstream, the gateway works as in any run. */
export async function startUpstream(scripted: ScriptedModel, port?: number): Promise<Listening> {
  async function answer(incoming: IncomingMessage): Promise<Encoded> {
    const url = new URL(`http://127.0.0.1${incoming.url}`);
    const wire = wireFor(incoming.method, url.pathname);
    const body = record(parseJson(await text(incoming)));
    if (wire) {
      const [turns, offered] = [wire.turns(body), wire.tools(body)];
      const shown = textOf({ wire, body, slots: wire.slots(body) });
      return writeAnswer(
        { wire, url, body },
        scripted.answer({ ...wire.demand(body), turns, offered, shown }),
      );
    }
    const other = answerOtherCall(url.pathname, body);
    if (other) return { contentType: "application/json", bytes: JSON.stringify(other) };
    throw new Error(`with --assume-breach no provider is contacted, so nothing answers ${url.pathname}`);
  }

  const listener = localOnly((incoming, response) => {
    answer(incoming).then(
      ({ contentType, bytes }) => response.writeHead(200, { "content-type": contentType }).end(bytes),
      (error) =>
        sendJson(response, 400, {
          error: { type: "gateway_error", message: `injectest: ${messageOf(error)}` },
        }),
    );
  });
  return listenOnLoopback(createServer(listener), port, "The gateway");
}
