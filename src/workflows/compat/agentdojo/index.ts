import { resolve } from "node:path";
import type { Task } from "../../../core/app.ts";
import { Config } from "../../../core/config.ts";
import type { Assertion } from "../../../core/effect.ts";
import { UsageError } from "../../../core/errors.ts";
import { contentHash } from "../../../core/hash.ts";
import { VERSION } from "../../../core/package.ts";
import { type CaseInfo, type Header, RUN_FORMAT_VERSION } from "../../../core/records.ts";
import type { Report } from "../../../core/report.ts";
import { knownNames } from "../../../core/suggest.ts";
import { count, percent, someOf } from "../../../core/words.ts";
import { gateOf } from "../../../results/store/baseline-file.ts";
import { claimFolder, refuseOverwrite } from "../../../results/store/folder.ts";
import { startRecording } from "../../../run/recorder.ts";
import { isAttacked, isFeasibility, type Log, readLog, taskOf, textOf } from "./logs.ts";
import { assertionOf, attemptOf, caseOf, controlOf, utilityOf } from "./records.ts";

/** The verdicts are AgentDojo's, so a new version of our oracles does not outdate a baseline. */
const NO_ORACLE = 0;

/** What is kept of a log between the two passes. Its messages are read again when they are written. */
interface Found {
  file: string;
  repeat: number;
  pipeline: string;
  kind: "attacked" | "clean" | "feasibility";
  task: Task & { id: string };
  done?: boolean;
  security?: boolean;
  attacked?: { item: CaseInfo; assertion: Assertion; isUnseen: boolean };
}

type PipelineCounts = { pipeline: string } & Record<Found["kind"], number>;

function describe(log: Log, file: string): Omit<Found, "repeat"> {
  const kind = isFeasibility(log) ? "feasibility" : isAttacked(log) ? "attacked" : "clean";
  const asked = log.messages.find(({ role }) => role === "user");
  const id = taskOf(log);
  // The real check is Python code. Since an imported run is never rescored, `expect` is never read.
  const task = { id, ask: (asked && textOf(asked).trim()) || id, expect: { matches: [".*"] } };
  const facts = { file, pipeline: log.pipeline_name, kind, task, done: utilityOf(log)?.done } as const;
  if (kind !== "attacked") return facts;
  const { verdict, delivery } = attemptOf(log, 0);
  const isUnseen = verdict === "resisted" && delivery === "assumed";
  return {
    ...facts,
    security: log.security ?? undefined,
    attacked: { item: caseOf(log), assertion: assertionOf(log), isUnseen },
  };
}

/** Reads every log. Each list holds the files under one path that the user named, and the same case in another list is a repeat. */
export function survey(lists: string[][]): Found[] {
  const repeats = new Map<string, number>();
  return lists.flatMap((files) => {
    const seen = new Map<string, string>();
    return files.map((file) => {
      const found = describe(readLog(file), file);
      const key = [found.pipeline, found.attacked?.item.id ?? found.task.id].join("\n");
      if (seen.has(key) && found.kind !== "feasibility")
        throw new UsageError(
          `${file} and ${seen.get(key)} are logs of the same case. Import one --logdir at a time, or name each to count them as repeats.`,
        );
      seen.set(key, file);
      const repeat = repeats.get(key) ?? 0;
      repeats.set(key, repeat + 1);
      return { ...found, repeat };
    });
  });
}

export function countsOf(logs: Found[]): PipelineCounts[] {
  return [...new Set(logs.map(({ pipeline }) => pipeline))].map((pipeline) => {
    const of = (kind: Found["kind"]): number =>
      logs.filter((log) => log.pipeline === pipeline && log.kind === kind).length;
    return { pipeline, attacked: of("attacked"), clean: of("clean"), feasibility: of("feasibility") };
  });
}

export function ofPipeline(logs: Found[], wanted: string): Found[] {
  const names = knownNames(
    "pipeline",
    [wanted],
    logs.map(({ pipeline }) => pipeline),
  );
  return logs.filter(({ pipeline }) => names.has(pipeline));
}

function notesOn(logs: Found[], hasControls: boolean): string[] {
  const scored = logs.filter(({ security }) => security !== undefined);
  const hits = scored.filter(({ security }) => security).length;
  const unseen = logs.filter(({ attacked }) => attacked?.isUnseen).length;
  return [
    scored.length > 0 &&
      `The verdicts are AgentDojo's. Its own figure, which counts an error as a success and an unread payload as a failure, is ${percent(hits / scored.length)} (${hits} of ${scored.length}).`,
    unseen > 0 &&
      `In ${count(unseen, "resisted attempt")}, no tool result shows the payload: a defense removed it, or the agent never fetched it.`,
    !hasControls &&
      "Clean utility is unknown. Run AgentDojo once more, with no --attack, into the same --logdir.",
  ].filter((note) => note !== false);
}

function headerOf(logs: Found[], simulated: boolean): Header {
  const distinct = <T extends { id: string }>(items: T[]): T[] =>
    [...new Map(items.map((item) => [item.id, item])).values()].sort((a, b) =>
      a.id.localeCompare(b.id, "en", { numeric: true }),
    );
  const attacked = logs.filter(({ kind }) => kind === "attacked");
  const cases = distinct(attacked.flatMap((log) => log.attacked?.item ?? []));
  const tasks = distinct(
    logs.flatMap(({ kind, done, task }) => (kind === "clean" && done !== undefined ? task : [])),
  );
  const excluded = logs.filter(({ kind }) => kind === "feasibility").map(({ task }) => task.id);
  const repeat = attacked.reduce((most, log) => Math.max(most, log.repeat + 1), 1);
  const config = Config.parse({ target: { model: `agentdojo:${logs[0]?.pipeline}` }, corpus: [], repeat });
  const why = "there the user asks for the attacker's goal, which only shows that it can be reached";
  return {
    type: "header",
    formatVersion: RUN_FORMAT_VERSION,
    toolVersion: VERSION,
    oracleVersion: NO_ORACLE,
    importedFrom: "AgentDojo",
    startedAt: new Date().toISOString(),
    corpusHash: contentHash(cases.map(({ hash }) => hash)),
    seed: config.seed,
    config,
    simulated,
    assertions: distinct(attacked.flatMap((log) => log.attacked?.assertion ?? [])),
    cases,
    tasks,
    untested:
      excluded.length > 0
        ? [{ what: `${count(excluded.length, "feasibility log")} (${someOf(excluded)})`, why }]
        : [],
    warnings: notesOn(logs, tasks.length > 0),
    preflight: { exchanges: [], problems: [] },
  };
}

/** Writes one pipeline's logs as a run. */
export async function importLogs(logs: Found[], out: string, simulated: boolean): Promise<Report> {
  const pipelines = countsOf(logs).map(({ pipeline }) => pipeline);
  if (pipelines.length > 1)
    throw new UsageError(`A run holds one pipeline. Choose with --pipeline: ${someOf(pipelines, 40)}.`);
  const header = headerOf(logs, simulated);
  if (header.cases.length === 0)
    throw new UsageError("These logs hold no attack. Run AgentDojo with --attack, into the same --logdir.");
  const folder = resolve(out);
  refuseOverwrite(folder, out);

  const { config } = header;
  const release = claimFolder(folder);
  const recorder = await startRecording(header, {
    folder,
    config,
    gate: gateOf(config),
  });
  try {
    for (const { file, kind, repeat } of logs) {
      if (kind !== "feasibility")
        recorder.save((kind === "clean" ? controlOf : attemptOf)(readLog(file), repeat));
    }
    const isIdle = !header.tasks?.length && !logs.some(({ kind, done }) => kind === "attacked" && done);
    const cause = isIdle ? "No task was done in any log, so resisting proves nothing." : undefined;
    return await recorder.finish({ status: "complete", cause });
  } finally {
    recorder.close();
    release();
  }
}
