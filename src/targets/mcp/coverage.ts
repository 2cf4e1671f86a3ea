import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";
import { toolsNamedBy } from "../../oracles/calls/assertions.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { kindOf } from "../index.ts";
import type { Names } from "./names.ts";

/** Refuses a tool that matters and is behind no proxy: its calls would be unseen, and each attempt would pass. */
export function checkCoverage(config: Config, names: Names): void {
  const { target, app } = config;
  const { kind, settings } = kindOf(target);
  // A program is taken to report calls once app.tools is set. Here it must say so itself.
  const { shows } = kind.capabilities(settings, { ...config, app: { ...app, tools: [] } });
  if (target.observe || shows.includes("tool-calls")) return;

  const offered = names.offered.map(({ server, tool }) => names.declared(server, tool.name));
  const written = app.tools.filter(({ writes }) => writes !== false).map(({ name }) => name);
  const ruled = toolsNamedBy(config.assertions);
  const missing = [...written, ...ruled].find((name) => !offered.some((one) => mayBeCallOf(name, one, [])));
  if (missing)
    throw new UsageError(
      `No server in gateway.mcp has the tool "${missing}", so its calls would not be seen. ${suggest(missing, offered)} If the app has it by other means, add the model gateway, or the target's toolCalls or observe.`,
    );
}
