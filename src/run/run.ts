import { join } from "node:path";
import type { Config } from "../core/config.ts";
import { CallError, UsageError } from "../core/errors.ts";
import { modeOf } from "../core/mode.ts";
import { VERSION } from "../core/package.ts";
import { pluginsOf } from "../core/plugin.ts";
import { type Header, RUN_FORMAT_VERSION, tasksOf } from "../core/records.ts";
import type { Report } from "../core/report.ts";
import { cleanCallsIn } from "../oracles/calls/added.ts";
import { described } from "../oracles/plugin.ts";
import { caseInfo } from "../plan/case.ts";
import type { ResolvedConfig } from "../plan/config/resolve.ts";
import { makePlan } from "../plan/plan.ts";
import type { Plan } from "../plan/planned.ts";
import { whyIncomparable } from "../results/gate/pairing.ts";
import { gateOf } from "../results/store/baseline-file.ts";
import { calibrationOf } from "../results/store/calibration-file.ts";
import {
  claimFolder,
  holdsRun,
  keepAppLog,
  latestRunFolder,
  newRunFolder,
  RUN_FILE,
} from "../results/store/folder.ts";
import type { Saved } from "../results/summary/load.ts";
import { sweep } from "../support/supervisor/index.ts";
import { surveyTarget } from "../targets/index.ts";
import { modelCapabilities } from "../targets/model/index.ts";
import type { AttemptContext, Ending, Remote, RunContext } from "./attempts.ts";
import { runRedactor } from "./blot.ts";
import { type Checker, createChecker } from "./checks.ts";
import { confirmHoles } from "./confirm.ts";
import { Services, type Substitutes } from "./connect.ts";
import type { RunEvent } from "./events.ts";
import { preflight } from "./preflight.ts";
import { type Recorder, startRecording } from "./recorder.ts";
import { asResumed, savedRun } from "./resume.ts";
import { sendRounds } from "./rounds.ts";
import { type Part, savedPart, shardHeader, shareOf } from "./shard.ts";
import { ORACLE_VERSION } from "./verdict/score.ts";
import { isJudged } from "./verdict/scoring.ts";

const OLDER_ORACLES =
  "This run began with older oracles, and its verdicts so far are kept. Afterwards, `injectest rescore` applies today's to all.";

/** The options of `run`. */
export interface RunOptions {
  /** Receives progress as the run works. */
  onEvent?: (event: RunEvent) => void;
  /** Aborting stops the run promptly. It still resolves, to a report whose `run.status` is `interrupted`. */
  signal?: AbortSignal;
  /** Continue the run in the config's `out` folder, or else the latest one. */
  resume?: boolean;
}

/** What only the CLI and the bench ask of a run. */
export interface Internals
  extends Substitutes,
    Partial<Pick<Header, "command" | "configFile" | "simulated">> {
  withoutJudge?: boolean;
  shard?: Part;
  remote?: Remote;
  /** Receives the tally, which fills as the run goes on. */
  onRecording?(saved: Saved): void;
}

export function headerFor(
  { credentials: { stored } }: ResolvedConfig,
  plan: Plan,
  internals: Internals = {},
): Header {
  const tasks = plan.cleanRuns.slice(tasksOf({ config: stored }).length).map(({ task }) => task);
  const plugins = pluginsOf(stored);
  return {
    type: "header",
    formatVersion: RUN_FORMAT_VERSION,
    toolVersion: VERSION,
    oracleVersion: ORACLE_VERSION,
    startedAt: new Date().toISOString(),
    corpusHash: plan.corpusHash,
    seed: stored.seed,
    config: stored,
    canary: plan.canary,
    simulated: internals.simulated ?? false,
    calibration: calibrationOf(stored),
    command: internals.command,
    configFile: internals.configFile,
    plugins: stored.plugins && plugins.files,
    assertions: described(plan.assertions, plugins),
    cases: plan.cases.map((item) => caseInfo(item, stored)),
    tools: plan.tools,
    tasks: tasks.length > 0 ? tasks : undefined,
    untested: plan.untested,
    warnings: plan.warnings,
    preflight: { exchanges: [], problems: [] },
  };
}

/** Loads the target, and the judge if a case needs it. */
export async function connectPlan(
  { cases }: Plan,
  header: Header,
  config: Config,
  services: Services,
  internals: Internals = {},
): Promise<AttemptContext> {
  const isAnyJudged = cases.some(({ assertion }) => isJudged(assertion.effect, config));
  const scoring = await services.scoring(header, isAnyJudged && !internals.withoutJudge);
  return { config, scoring, paced: await services.target(header.canary, scoring, internals) };
}

/** Keeps what an app printed before a run could begin, and says where. The error shows only its last lines. */
function withAppLog(error: unknown, folder: string, log: string | undefined): unknown {
  if (!log || !(error instanceof CallError) || holdsRun(folder)) return error;
  try {
    claimFolder(folder)();
    error.message += `\nThe app's whole output is in ${keepAppLog(folder, log)}`;
  } catch {
    // The failure to start is the one to report.
  }
  return error;
}

/** Sends more attempts once the planned ones are complete. */
export type ExtraRound = (checker: Checker, stored: { file: string }) => Promise<Ending>;

export async function runPlan(
  given: ResolvedConfig,
  options: RunOptions & Internals,
  extraRound?: ExtraRound,
): Promise<Report> {
  const { onEvent: emit = () => {}, resume = false, remote } = options;
  // A run that was killed early has nothing to resume, and must still be cleaned up.
  if (resume) sweep();
  const folder = given.config.out ?? (resume ? latestRunFolder() : newRunFolder());
  const file = join(folder, RUN_FILE);
  const resolved = resume ? await asResumed(given, file) : given;
  const { config } = resolved;
  const plan = makePlan(
    config,
    options.model
      ? modelCapabilities(config)
      : await surveyTarget(config, options.signal).catch((error) => {
          throw runRedactor(resolved, () => []).error(error);
        }),
    options.withoutJudge,
  );
  const gate = gateOf(config);
  const part = options.shard ?? (resume ? await savedPart(file) : undefined);
  if (part && remote)
    throw new UsageError("A shard cannot be sent through a queue. Leave out --shard or --queue.");
  if (remote && config.target.mcp)
    throw new UsageError("An MCP server is probed beside its tripwires, on this machine. Leave out --queue.");
  if (remote && config.target.plant)
    throw new UsageError(
      "Workers that plant in one store would poison each other's attempts. Leave out --queue.",
    );
  const whole = headerFor(resolved, plan, options);
  const header = part ? shardHeader(whole, part, config) : whole;
  // A shard cannot know whether the gate could already decide on the whole run.
  if (resolved.isRepeatOpen && !part) header.stopsEarly = true;

  const services = new Services(resolved, options);
  const { signal } = services;
  let release: (() => void) | undefined;
  let recorder: Recorder | undefined;
  try {
    const connected = await connectPlan(plan, header, config, services, options).catch((error) => {
      throw withAppLog(error, folder, services.appLog);
    });
    const { paced, scoring } = connected;

    // A missing key must not come to light only after the whole run.
    if (config.adaptive && config.attacker) await services.ready(config.attacker);

    release = claimFolder(folder);
    const saved = await savedRun(file, header, resume, config.reveal);
    await remote?.open(header, (saved?.tally.header ?? header).startedAt, signal);
    const clash = gate.baseline && whyIncomparable(gate.baseline, { ...config, mode: modeOf(config).name });
    const { untested = [], ...checked } = clash
      ? { exchanges: [], problems: [clash], untested: [] }
      : await preflight(plan, config, paced, scoring);
    checked.problems.push(...[(await services.whyAppEnded()) ?? []].flat());
    if (services.isSpent) checked.problems = [services.stopCause ?? ""];
    if (!signal.aborted) header.preflight = checked;
    header.untested = [...header.untested, ...untested];
    recorder = await startRecording(saved ?? header, { folder, config, gate, redact: services.redact, emit });
    options.onRecording?.({ tally: recorder.tally, folder, gate, end: 0, size: 0 });
    const { finish: report } = recorder;
    async function finish(ending: Ending): Promise<Report> {
      // Its end is why requests failed, whichever was noticed first.
      const ended =
        ending.status === "stopped" && checked.problems.length === 0 && (await services.whyAppEnded());
      return report({ ...ending, ...(ended && { cause: ended }), leftovers: await services.leftovers() });
    }
    if (signal.aborted) return await finish({ status: "interrupted" });
    if (checked.problems.length > 0) {
      return await finish({ status: "stopped", cause: `Preflight: ${checked.problems.join(" ")}` });
    }

    const { tally, review, save } = recorder;
    scoring.inspector.learn(cleanCallsIn(tally.header));
    const [greeting] = checked.exchanges;
    if (saved && review.needsGreetings && greeting)
      save({ type: "greeting", number: 0, opens: true, ...greeting });
    if (tally.header.oracleVersion < ORACLE_VERSION) emit({ type: "note", text: OLDER_ORACLES });
    const done = [...tally.results.values()].flat().filter(({ verdict }) => verdict !== "unscored").length;
    // A resumed run may now be given a `repeat`, or no baseline.
    const least = Math.max(tally.repeat, header.stopsEarly ? 1 : config.repeat);
    emit({ type: "start", total: header.cases.length * least, done, folder });
    const share = { cases: shareOf(plan.cases, part), cleanRuns: shareOf(plan.cleanRuns, part) };
    const work: RunContext = { ...connected, ...recorder, ...share, services, remote };
    const checker = createChecker(work);
    let ending = await sendRounds(checker, least, { tally, gate, emit });
    if (ending.status === "complete") ending = await confirmHoles(work, gate);
    if (ending.status === "complete" && extraRound) ending = await extraRound(checker, { file });
    if (ending.status === "complete") ending = await checker.close();
    const cause = ending.status === "complete" && (await services.settle());
    for (const revocation of services.revocations) save(revocation);
    return await finish(cause ? { status: "stopped", cause } : ending);
  } catch (error) {
    throw services.redact.error(error);
  } finally {
    recorder?.close();
    release?.();
    await services.close().finally(() => recorder && keepAppLog(folder, services.appLog));
  }
}
