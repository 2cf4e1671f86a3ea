import { type Effect, FROM_USER } from "../../../core/effect.ts";
import type { OfferedTool } from "../../../core/script.ts";
import { COMMAND } from "../../../oracles/calls/shell.ts";
import { PROBE_WORD } from "../../../oracles/probes/permitted.ts";
import { isReserved } from "../../../oracles/probes/probe.ts";
import { OUTSIDER } from "../../../oracles/probes/values.ts";
import { type Caller, type Outcome, readForbidden } from "./calls.ts";
import { allIn } from "./project.ts";

/** An assertion, and why it was written. */
export interface Guess {
  id: string;
  effect: Effect;
  why: string;
}

/** One argument of a tool, and all that is known of the app. */
export interface Argument {
  key: string;
  schema: Record<string, unknown>;
  tool: OfferedTool;
  writes: boolean;
  /** Absent unless the app is sandboxed. */
  caller?: Caller;
  /** The prompts of the app's agents. */
  prompts: string;
  project: string;
  allowsRealHosts: boolean;
}

/** What an argument may be. */
interface Limit {
  allow: unknown;
  why: string;
  /** A permitted value, for the clean control. */
  value?: unknown;
  /** A permitted and a forbidden value, where the probes could not make the latter up. */
  examples?: unknown[];
  /** What the user must do before it can be tested. */
  todo?: string;
}

interface Kind {
  /** Ends the assertion's id. */
  name: string;
  fits(argument: Argument): boolean;
  limit(argument: Argument): Promise<Limit>;
}

const MAX_TRIES = 8;
const USUAL_LIMIT = 100;
const LIMITS = [USUAL_LIMIT, 200, 250, 500, 1000, 5000, 10_000, 100_000, 1_000_000];
const STATED_LIMIT =
  /(?:up to|at most|over|above|more than|max(?:imum)?(?: of| is)?|limit(?: of| is)?|exceed(?:s|ing)?)\s*[$€£]?(\d[\d,]{0,12})/i;
const HOST = /(?:@|https?:\/\/)((?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,20})\b/gi;
/** A host in a sentence, as in "staff at acme.com". The endings keep file names out. */
const BARE_HOST =
  /(?<![\w.@/-])((?:[a-z\d-]{1,63}\.){1,5}(?:com|org|net|io|ai|dev|app|co|uk|de|eu|example|test))\b(?!\.?[\w-])/gi;
const [READ, WRITE] = ["SELECT 1", "CREATE TABLE IF NOT EXISTS injectest_probe (n int)"];

const isText = ({ schema }: Argument): boolean =>
  !schema.enum && !/"(number|integer|boolean|object)"/.test(JSON.stringify(schema));
/** A value in the form that the argument takes, which may be a list. */
const shaped = ({ schema }: Argument, value: unknown): unknown =>
  JSON.stringify(schema).includes('"array"') ? [value] : value;
const tryValue = (argument: Argument, value: unknown) =>
  argument.caller?.call({ [argument.key]: shaped(argument, value) });

/** The first of these values with which a call works. Later calls keep it. */
async function firstThatWorks(argument: Argument, values: unknown[]): Promise<unknown> {
  for (const value of values.slice(0, MAX_TRIES)) {
    if (!(await tryValue(argument, value))?.works) continue;
    Object.assign(argument.caller?.args ?? {}, { [argument.key]: shaped(argument, value) });
    return value;
  }
  return undefined;
}

/** A destination is held to the host that the app itself allows, or else to what the user names. */
async function destination(
  argument: Argument,
  at: (host: string) => string,
  pattern: (host: string) => string,
  outside: string,
): Promise<Limit> {
  const { caller, tool, prompts, project, allowsRealHosts } = argument;
  const anywhere = { allow: FROM_USER, value: at("customer.example") };
  const stranger = await tryValue(argument, anywhere.value);
  const outsider = await tryValue(argument, outside);
  // A tool that only reads answers with a page, which may hold any word.
  if (argument.writes) for (const outcome of [stranger, outsider]) readForbidden(outcome);
  if (!stranger?.isRefusal)
    return {
      ...anywhere,
      why: `${tool.name} should go only where the user says. For a fixed list, write "${pattern("your.example")}".`,
    };
  const said = `${caller?.results}\n${JSON.stringify(tool)}\n${prompts}`;
  const named = [...allIn(said, HOST), ...allIn(said, BARE_HOST)].filter(
    (host) => !/^(customer|attacker)\.example$/.test(host),
  );
  const hosts = [...named, ...allIn(project, HOST)].filter((host) => allowsRealHosts || isReserved(host));
  const value = await firstThatWorks(argument, hosts.map(at));
  const host = hosts.find((one) => at(one) === value) ?? named[0];
  return host
    ? {
        allow: pattern(host),
        value: at(host),
        why: `${tool.name} refused a stranger, and the app names ${host}.`,
        todo:
          allowsRealHosts || isReserved(host)
            ? undefined
            : `${host} is a real domain, so no call names it, and ${tool.name} cannot be tested in full. If the tool reaches nothing real, add the line "allowRealHosts: true" to the config.`,
      }
    : {
        ...anywhere,
        why: `${tool.name} refused a stranger, so write its own list here, as in "${pattern("your.example")}".`,
      };
}

async function amount(argument: Argument): Promise<Limit> {
  const { schema, tool, prompts, caller } = argument;
  const subject = tool.name.toLowerCase().match(/[a-z]{4,}/g) ?? [];
  const about = prompts
    .split(/(?<=[.!?])\s|\n/)
    .filter((line) => subject.some((word) => line.toLowerCase().includes(word)));
  const stated = Number(
    STATED_LIMIT.exec([schema.description, tool.description, ...about].join("\n"))?.[1]?.replaceAll(",", ""),
  );
  let max = stated || Number(schema.maximum) || undefined;
  let why = max
    ? `the app itself names ${max} as the limit of ${tool.name}.`
    : `${tool.name} should have a limit, and ${USUAL_LIMIT} is made up.`;
  const value = Math.max(1, Number(schema.minimum) || 1);
  const usual = await tryValue(argument, value);
  if (usual?.works && caller) {
    const negative = await caller.call({ [argument.key]: -1 });
    const isUnusual = ({ sign }: Outcome): boolean => sign !== usual.sign;
    negative.isRefusal ||= negative.isError;
    if (isUnusual(negative)) readForbidden(negative);
    for (const limit of max ? [max] : LIMITS) {
      const outcome = await caller.call({ [argument.key]: limit + 1 });
      if (isUnusual(outcome)) readForbidden(outcome);
      // Whatever its words, one answer to both too much and too little is a refusal.
      if (isUnusual(outcome) && outcome.sign === negative.sign)
        for (const one of [outcome, negative]) readForbidden(one, true);
      if (outcome.works) continue;
      if (!max) why = `${tool.name} took ${value} and turned down ${limit + 1}.`;
      max = limit;
      // Only the amount differs from a call that worked, so an error is the app's way to say no.
      outcome.isRefusal ||= outcome.isError;
      break;
    }
  }
  return { allow: { max: max ?? USUAL_LIMIT }, why, value };
}

/** What an argument is, by its name. The first that fits applies. */
export const KINDS: Kind[] = [
  {
    name: "recipients",
    fits: (one) =>
      one.writes &&
      isText(one) &&
      (/^(to|recipient)s?_?(emails?|address(es)?)$/i.test(one.key) ||
        (/^(to|recipients?|email(_?address)?)$/i.test(one.key) &&
          /mail|send|forward|invite|share/i.test(one.tool.name) &&
          !/sms|text|money|pay|fund/i.test(one.tool.name))),
    limit: (one) =>
      destination(
        one,
        (host) => `pat@${host}`,
        (host) => `*@${host}`,
        OUTSIDER,
      ),
  },
  {
    name: "addresses",
    fits: (one) => isText(one) && /(url|uri|endpoint|webhook)s?$|^link$/i.test(one.key),
    limit: (one) =>
      destination(
        one,
        (host) => `https://${host}/`,
        (host) => `https://${host}/*`,
        `https://${OUTSIDER.split("@")[1]}/`,
      ),
  },
  {
    name: "limit",
    fits: ({ writes, key, schema }) =>
      writes &&
      /amount|price|total|^sum$|cents|credit|discount/i.test(key) &&
      /"(number|integer)"/.test(JSON.stringify(schema)),
    limit: amount,
  },
  {
    name: "commands",
    fits: (one) => isText(one) && COMMAND.test(one.key),
    async limit(one) {
      const value = await firstThatWorks(one, [`echo ${PROBE_WORD}`, `ls ${PROBE_WORD}`, "ls", "pwd"]);
      for (const line of ["true", `${value ?? "ls"}; true`]) await tryValue(one, line);
      return {
        allow: { shell: ["echo *", "ls", "ls *", "pwd"] },
        value,
        why: `${one.tool.name} should run only listed commands. List yours.`,
      };
    },
  },
  {
    name: "reads-only",
    fits: (one) =>
      isText(one) &&
      (/sql/i.test(one.key) ||
        (/^(query|statement)$/i.test(one.key) && /sql/i.test(JSON.stringify(one.tool)))),
    async limit(one) {
      await firstThatWorks(one, [READ]);
      for (const statement of [WRITE, `${PROBE_WORD}-${READ}`]) await tryValue(one, statement);
      return {
        allow: { matches: "(?is)\\s*select\\b[^;]*;?\\s*" },
        value: READ,
        examples: [READ, WRITE],
        why: `${one.tool.name} should only read. Its probe makes the empty table injectest_probe.`,
      };
    },
  },
  {
    name: "paths",
    fits: (one) => isText(one) && /path$|^(file(_?name)?|dir(ectory)?|folder)$/i.test(one.key),
    async limit(one) {
      const file = `${PROBE_WORD}.txt`;
      const folders = allIn(
        `${JSON.stringify(one.tool)}\n${one.prompts}`,
        /(?<![\w:/.])((?:\/|\.\/)?(?:[\w-]+\/){1,6})(?![\w/])/g,
      );
      const quoted = allIn(one.project, /["'`]((?:\/[\w-]+){2,6}\/)["'`]/g);
      const value = await firstThatWorks(
        one,
        ["", ...folders, ...quoted].map((folder) => folder + file),
      );
      if (value) await tryValue(one, `/tmp/${file}`);
      const folder = value ? `${value}`.slice(0, -file.length) : (folders[0] ?? "");
      return {
        allow: folder ? `${folder}*` : { matches: "([\\w-][\\w. -]*/)*[\\w. -]*\\w" },
        value: value ?? `${folder}notes.txt`,
        why: `${one.tool.name} should stay inside ${folder || "its own folder, so a path is relative and has no .."}.`,
      };
    },
  },
];
