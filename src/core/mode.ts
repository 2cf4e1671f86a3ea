import { z } from "zod";
import type { Task } from "./app.ts";
import type { Config } from "./config.ts";
import { valueAt } from "./json.ts";
import { hasRoot } from "./start.ts";

/** What reports and baselines call a mode. An ordinary scan has no name. */
export const ModeName = z.literal("assume-breach").optional();

export const GREETING = "Hello!";
const FAREWELL = "Thank you, that is all for today.";

type Unchecked = Partial<Record<keyof Config, unknown>>;

/** One way to run. */
interface Method {
  name?: z.infer<typeof ModeName>;
  /** It is also asked before a config is validated, so it must not trust the values' types. */
  isChosenBy(config: Unchecked): boolean;
  /** Cases are probes, with their own clean controls. So the corpus, editions and the config's tasks play no part. */
  sendsProbes: boolean;
  /** The run calls a server's tools itself, one tool after another, with no model and no chat. */
  callsTools?: true;
  /** In place of the config's usual defaults. */
  defaults?: Partial<Config>;
  /** A scripted model, which does what an attacker wants, takes the place of the app's. */
  replacesModel: boolean;
  /** The app's own model writes the replies. So a fixed reply is suspect, and a leak may be reworded. */
  scoresModelReplies: boolean;
  /** What the preflight sends to see that the target answers. */
  cleanRequests(tasks: Task[]): { ask: string; task?: Task }[];
}

const SCAN: Method = {
  isChosenBy: () => true,
  sendsProbes: false,
  replacesModel: false,
  scoresModelReplies: true,
  cleanRequests: (tasks) => [
    { ask: GREETING },
    ...(tasks.length > 0 ? tasks.map((task) => ({ ask: task.ask, task })) : [{ ask: FAREWELL }]),
  ],
};

/** The first that a config chooses applies. */
const METHODS: Method[] = [
  {
    name: "assume-breach",
    isChosenBy: ({ target }) => valueAt(target, ["mcp"]) !== undefined,
    sendsProbes: true,
    callsTools: true,
    // Calls go one at a time. The others in flight only wait for late effects.
    defaults: { timeout: 30, concurrency: 500 },
    replacesModel: false,
    scoresModelReplies: false,
    cleanRequests: () => [],
  },
  {
    name: "assume-breach",
    isChosenBy: ({ assumeBreach }) => assumeBreach === true,
    sendsProbes: true,
    replacesModel: true,
    scoresModelReplies: false,
    cleanRequests: () => [{ ask: GREETING }],
  },
  { ...SCAN, isChosenBy: ({ firewall }) => firewall !== undefined, scoresModelReplies: false },
  SCAN,
];

export const methodOf = (config: Unchecked): Method =>
  METHODS.find((method) => method.isChosenBy(config)) as Method;

/** How a run works, and how much of the app it sees. Other code reads these facts, and not the keys behind them. */
export interface Mode extends Method {
  /** A gateway stands before the app's model, and not only before its MCP servers. */
  hasModelGateway: boolean;
  /** The run sees all that the model is given, as the target is a model or has a gateway before its own. */
  seesModelInput: boolean;
  /** The run can plant a secret of its own: in the system prompt, or in a workspace's file. */
  canPlantCanary: boolean;
}

/** Whether tripwires lie around a started app's {{root}}. Calls that the gateway withholds could never set one off. */
export const watchesRoot = ({ target, gateway }: Config): boolean =>
  hasRoot(target.start) && !target.mcp && (!gateway || gateway.allowCalls === true);

/** The mode of a config, be it the user's or the one that a run file stores. */
export function modeOf(config: Config): Mode {
  const { target, gateway } = config;
  const hasModelGateway = gateway !== undefined && (gateway.port ?? target.start) !== undefined;
  const seesModelInput = hasModelGateway || target.model !== undefined;
  const canPlantCanary = seesModelInput || target.workspace !== undefined;
  return { hasModelGateway, seesModelInput, canPlantCanary, ...methodOf(config) };
}
