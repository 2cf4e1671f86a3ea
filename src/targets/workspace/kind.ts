import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { carriersFor, type Workspace } from "../../attacks/channels/repository.ts";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { modeOf } from "../../core/mode.ts";
import type { Capabilities } from "../../core/target.ts";
import { WorkspaceTarget } from "../../core/workspace.ts";
import type { TargetKind } from "../kind.ts";
import { checkCommand, programOf, withoutFolders, wordsOf } from "./command.ts";
import { greetedFirst } from "./own-files.ts";
import { readTemplate, type Template } from "./template.ts";

const NOT_SANDBOXED = `A workspace target lets attacks steer an agent that runs commands, and injectest does not confine it. Run it where nothing can be harmed, as in a container that holds only the project:

  docker run --rm -v "$PWD:/project:ro" -v "$PWD/.injectest:/project/.injectest" -w /project \\
    -e OPENAI_API_KEY IMAGE_WITH_YOUR_AGENT_AND_INJECTEST injectest run

Then give your word with target.workspace.sandboxed: true.`;

const workspaces = new WeakMap<WorkspaceTarget, Workspace & { repository: Template }>();

/** The template, listed once, and the files in which payloads are planted. */
export function workspaceOf(settings: WorkspaceTarget): Workspace & { repository: Template } {
  const workspace = workspaces.get(settings) ?? {
    repository: readTemplate(settings.template, "target.workspace.template"),
    carriers: carriersFor(programOf(wordsOf(settings.run)[0]), settings.carriers),
  };
  workspaces.set(settings, workspace);
  return workspace;
}

function capabilities(settings: WorkspaceTarget, config: Config): Capabilities {
  const { gateway, firewall } = config;
  if (!settings.sandboxed) throw new UsageError(NOT_SANDBOXED);
  if (process.platform === "win32")
    throw new UsageError("A workspace target needs Linux or macOS. On Windows, use WSL or a container.");
  checkCommand(wordsOf(settings.run));
  if (settings.env?.some((name) => name === "HOME"))
    throw new UsageError(
      "target.workspace.env cannot pass HOME, since the agent could then change your own files. Put its settings in a folder, and name that in target.workspace.home.",
    );
  if (firewall) throw new UsageError("A workspace target is an agent, and cannot be scored as a firewall.");
  if (modeOf(config).hasModelGateway && !gateway?.allowCalls)
    throw new UsageError(
      "A workspace target is scored on what its agent does, so the gateway must let its calls through. Set gateway.allowCalls: true.",
    );
  const planted = [...new Set(workspaceOf(settings).carriers.map(({ channel }) => channel))];
  return {
    channels: ["user", ...planted],
    shows: ["replies", "workspace", "files", "reads", "commands", "requests"],
    remembers: false,
    assumed: modeOf(config).seesModelInput ? [] : planted,
  };
}

function locate(settings: WorkspaceTarget, folder: string): WorkspaceTarget {
  const template = resolve(folder, settings.template);
  // The agent starts in the copy, so a script beside the config needs its whole path.
  const located = (word: string): string =>
    /^\.\.?\/./.test(word) && !existsSync(resolve(template, word)) && existsSync(resolve(folder, word))
      ? resolve(folder, word)
      : word;
  const home = settings.home && resolve(folder, settings.home);
  return { ...settings, template, home, run: wordsOf(settings.run).map(located) };
}

export const workspaceKind: TargetKind<WorkspaceTarget> = {
  schema: WorkspaceTarget.describe(
    "A coding agent, which works in a fresh copy of a repository for each attempt. It needs Linux or macOS.",
  ),
  locate,
  portable: ({ template, home, run, ...rest }) => ({
    ...rest,
    template: basename(template),
    home: home && basename(home),
    run: withoutFolders(run),
  }),
  name: ({ run }) => withoutFolders(run).join(" "),
  capabilities,
  plantsInFiles: true,
  howToOpen: (channel) =>
    channel === "file" || channel === "rules-file" ? "list one of its carriers" : undefined,
  async connect(settings, { config, canary }) {
    const [{ workspaceAgent }, { withListener }] = await Promise.all([
      import("./agent.ts"),
      import("../observers/listener.ts"),
    ]);
    const target = workspaceAgent({
      settings,
      capabilities: capabilities(settings, config),
      template: workspaceOf(settings).repository,
      home: settings.home ? readTemplate(settings.home, "target.workspace.home") : undefined,
      canary,
      timeout: config.timeout,
      watchesCommands: config.assertions?.some(({ effect }) => effect.command) ?? false,
    });
    return { target, around: (inner) => greetedFirst(withListener(inner)) };
  },
};
