import { basename, resolve } from "node:path";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { ServerTarget } from "../../core/server.ts";
import type { Capabilities, Observable } from "../../core/target.ts";
import { SLOTS } from "../../core/tripwires.ts";
import { stateRuleOf } from "../../oracles/state-change.ts";
import { locateRoute } from "../../support/files/locate.ts";
import { LOOPBACK } from "../../support/net/route.ts";
import type { TargetKind } from "../kind.ts";
import { programOf, withoutFolders, wordsOf } from "../workspace/command.ts";
import type { ServerSettings } from "./launch.ts";

const NOT_SANDBOXED = `An mcp target has every tool called, also those that delete or send, and injectest does not confine the server. Run it where its tools reach nothing real, and leave out the others with target.mcp.skip.

Then give your word with --sandboxed, or target.mcp.sandboxed: true.`;

/** What these start is on another machine or in a container, where the marker and the listener are out of reach. */
const RUNS_ELSEWHERE = /^(docker|podman|nerdctl|kubectl|ssh)$/;

function capabilities({ command, cwd, env, url, sandboxed }: ServerTarget, { target }: Config): Capabilities {
  if (!sandboxed) throw new UsageError(NOT_SANDBOXED);
  if (process.platform === "win32")
    throw new UsageError("An mcp target needs Linux or macOS. On Windows, use WSL or a container.");
  const program = command ?? target.start?.run;
  const isHere = program
    ? !RUNS_ELSEWHERE.test(programOf(wordsOf(program)[0]))
    : LOOPBACK.test(new URL(url ?? "").hostname);
  const hasRoot = JSON.stringify([command, cwd, env, target.start]).includes(SLOTS.root);
  const shows: Observable[] = ["server", "state"];
  if (isHere) shows.push("commands", "requests");
  if (isHere && hasRoot) shows.push("reads", "files");
  return { channels: ["user"], shows, remembers: false, assumed: [] };
}

function locate(settings: ServerTarget, folder: string): ServerTarget {
  const { command, cwd = ".", template } = settings;
  return {
    ...locateRoute(settings, folder),
    cwd: command && (cwd.startsWith(SLOTS.root) ? cwd : resolve(folder, cwd)),
    template: template && resolve(folder, template),
  };
}

const withStart = (settings: ServerTarget, { target: { start } }: Config): ServerSettings =>
  start ? { ...settings, start, cwd: start.cwd } : settings;

export const serverKind: TargetKind<ServerTarget> = {
  schema: ServerTarget.describe(
    "An MCP server, whose tools injectest calls with hostile arguments and no model. `{{root}}` in `command`, `env`, `cwd` and `examples` is a temporary folder that the server must stay in. Without it, no path is probed. The server has 60 seconds to start, and is started again if it crashes or hangs.",
  ),
  locate,
  portable: ({ command, cwd: _cwd, template, ...rest }) => ({
    ...rest,
    command: command && withoutFolders(command),
    template: template && basename(template),
  }),
  name: ({ command, url = "" }) => (command ? withoutFolders(command).join(" ") : url),
  capabilities,
  howToOpen: () => undefined,
  listTools: async (settings, config, ...rest) =>
    (await import("./survey.ts")).surveyServer(withStart(settings, config), config, ...rest),
  async connect(settings, { config, logs }) {
    const { serverTarget } = await import("./target.ts");
    const watch = stateRuleOf(config)?.watch;
    return {
      target: await serverTarget(
        { ...withStart(settings, config), logs } as ServerSettings,
        capabilities(settings, config),
        config,
        watch === undefined ? undefined : wordsOf(watch),
      ),
      url: config.target.start ? undefined : settings.url,
    };
  },
};
