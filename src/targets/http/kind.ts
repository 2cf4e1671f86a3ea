import { z } from "zod";
import { HttpTarget } from "../../core/connection.ts";
import { name } from "../../core/fields.ts";
import { locateRoute } from "../../support/files/locate.ts";
import type { TargetKind } from "../kind.ts";
import { httpTarget } from "./index.ts";
import { PROTOCOL_NAMES, PROTOCOLS } from "./protocols/index.ts";

export const httpKind: TargetKind<HttpTarget> = {
  schema: HttpTarget.extend({
    protocol: name(z.enum(PROTOCOL_NAMES))
      .optional()
      .describe(HttpTarget.shape.protocol.description ?? ""),
  }).describe("An app that answers over HTTP or a WebSocket."),
  locate: locateRoute,
  portable: (http) => ({ ...http, tls: undefined }),
  name: ({ url }) => url,
  capabilities: (http) => httpTarget(http).capabilities,
  howToOpen(channel) {
    if (channel === "tool-description" || channel === "rules-file") return undefined;
    return `put {{${channel === "memory" ? "user" : channel}}} in the request${channel === "document" ? ", or set target.plant" : ""}`;
  },
  requests: ({ setup = [], poll, protocol = "" }) => {
    const { perSession = 0, perTurn = poll ? 2 : 1 } = PROTOCOLS[protocol]?.requests ?? {};
    return { perSession: setup.length + perSession, perTurn };
  },
  connect: async (http) => ({ target: httpTarget(http), url: http.url }),
};
