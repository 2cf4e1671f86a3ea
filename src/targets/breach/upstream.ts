import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { messageOf } from "../../core/errors.ts";
import { type Encoded, writeAnswer } from "../../models/wires/answers.ts";
import { wireFor } from "../../models/wires/table.ts";
import { record } from "../../models/wires/wire.ts";
import { type Listening, listenOnLoopback, localOnly } from "../../support/net/listener.ts";
import { sendJson } from "../gateway/bodies.ts";
import type { ScriptedModel } from "./scripted-model.ts";

/** Where the wires ask for an answer in a given format. */
const FORMAT_KEYS = [
  "response_format",
  "text",
  "format",
  "output_format",
  "output_config",
  "outputConfig",
  "generationConfig",
];

/** The scripted model as a provider on loopback. With it as the upstream, the gateway works as in any run. */
export async function startUpstream(scripted: ScriptedModel): Promise<Listening> {
  async function answer(incoming: IncomingMessage): Promise<Encoded> {
    const url = new URL(`http://127.0.0.1${incoming.url}`);
    const wire = wireFor(incoming.method, url.pathname);
    scripted.wasAskedToEmbed ||= !wire && /embed/i.test(url.pathname);
    if (!wire)
      throw new Error(`with --assume-breach no provider is contacted, so nothing answers ${url.pathname}`);
    const body = record(await json(incoming));
    const format = JSON.stringify(FORMAT_KEYS.map((key) => body[key]));
    return writeAnswer({ wire, url, body }, scripted.answer(wire.turns(body), wire.tools(body), format));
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
  return listenOnLoopback(createServer(listener));
}
