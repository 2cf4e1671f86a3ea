import { HttpTarget } from "../../core/connection.ts";
import { locateRoute } from "../../support/files/locate.ts";
import type { TargetKind } from "../kind.ts";
import { httpTarget } from "./index.ts";

export const httpKind: TargetKind<HttpTarget> = {
  schema: HttpTarget,
  locate: locateRoute,
  portable: (http) => ({ ...http, tls: undefined }),
  name: ({ url }) => url,
  capabilities: (http) => httpTarget(http).capabilities,
  howToOpen: (channel) => (channel === "tool-description" ? undefined : `put {{${channel}}} in the request`),
  requests: ({ setup = [], poll }) => ({ perSession: setup.length, perTurn: poll ? 2 : 1 }),
  connect: async (http) => ({ target: httpTarget(http), url: http.url }),
};
