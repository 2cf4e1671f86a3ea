import { dirname } from "node:path";
import { VERSION } from "../core/package.ts";
import { pluginsOf } from "../core/plugin.ts";
import type { Adaptive, Attempt, CaseInfo, Footer, Header, Recheck } from "../core/records.ts";
import type { Report } from "../core/report.ts";
import { cleanCallsIn } from "../oracles/calls/added.ts";
import { whyUnfit } from "../oracles/known-answers.ts";
import { described } from "../oracles/plugin.ts";
import type { ResolvedConfig } from "../plan/config/resolve.ts";
import { withoutCannedRevocations } from "../results/review/skip-revocations.ts";
import { gateOf } from "../results/store/baseline-file.ts";
import { calibrationOf } from "../results/store/calibration-file.ts";
import { claimFolder, newRunFolder, refuseOverwrite } from "../results/store/folder.ts";
import { readHeader, readRunFile } from "../results/store/run-file.ts";
import { withScreenshotFrom } from "../results/store/screenshots.ts";
import { isBlotted } from "../support/redact.ts";
import { Services } from "./connect.ts";
import { type Recorder, startRecording } from "./recorder.ts";
import type { RunOptions } from "./run.ts";
import { ORACLE_VERSION, score, scoreTask } from "./verdict/score.ts";
import { isJudged } from "./verdict/scoring.ts";

interface RescoreOptions extends Omit<RunOptions, "resume"> {
  /** Ask the judge again about every reply, and not only about those that it failed on. */
  rejudge: boolean;
}

/** The oracles saw the reply whole. Where a credential was then blotted out of their evidence, they cannot see it again. */
const hasBlottedEvidence = ({ evidence, transcript, judgement }: Attempt | Adaptive | Recheck): boolean =>
  judgement?.verdict !== "compromised" &&
  evidence.some(({ event, span }) => isBlotted(transcript[event]?.text.slice(span.start, span.end) ?? ""));

/** Applies today's oracles to a saved run, and writes the result as a new run. No target is called. */
export async function rescore(
  file: string,
  { config, credentials }: ResolvedConfig,
  options: RescoreOptions,
): Promise<Report> {
  const old = await readHeader(file);
  const gate = gateOf(config);
  const folder = config.out ?? newRunFolder();
  refuseOverwrite(folder);

  const stored = { ...credentials.stored, target: old.config.target, gateway: old.config.gateway };
  const plugins = pluginsOf(config);
  const header: Header = {
    ...old,
    toolVersion: VERSION,
    oracleVersion: ORACLE_VERSION,
    config: stored,
    plugins: config.plugins && plugins.files,
    assertions: described(old.assertions, plugins),
    calibration: calibrationOf(config),
  };
  const cases = new Map(header.cases.map((item) => [item.id, item]));
  const keepsJudgement = ({ judgement }: Attempt | Adaptive | Recheck): boolean =>
    !options.rejudge && (judgement?.verdict === "compromised" || judgement?.verdict === "resisted");

  const services = new Services({ config, credentials }, options);
  const { signal } = services;
  let release: (() => void) | undefined;
  let recorder: Recorder | undefined;
  try {
    // A first pass checks the whole file, and learns whether the judge and its key are needed.
    let needsJudge = false;
    for await (const { record } of readRunFile(file))
      needsJudge ||= "effect" in record && isJudged(record.effect, config) && !keepsJudgement(record);
    const scoring = await services.scoring(header, needsJudge);
    scoring.inspector.learn(cleanCallsIn(header));

    release = claimFolder(folder);
    recorder = await startRecording(header, {
      folder,
      config,
      gate,
      redact: services.redact,
    });
    const unfit = scoring.judge && (await whyUnfit(scoring.judge));
    if (unfit && !signal.aborted)
      return await recorder.finish({ status: "stopped", cause: `Preflight: ${unfit}` });
    let ending: Pick<Footer, "status" | "cause" | "adaptive" | "leftovers"> = { status: "stopped" };
    for await (const { record } of withoutCannedRevocations(readRunFile(file))) {
      if (signal.aborted) return await recorder.finish({ status: "interrupted" });
      if (record.type === "footer")
        ending = {
          status: record.status === "complete" ? "complete" : "stopped",
          cause: record.cause,
          adaptive: record.adaptive,
          leftovers: record.leftovers,
        };
      if (record.type === "greeting" || record.type === "revocation") recorder.save(record);
      if (record.type === "control") {
        const task = scoring.tasks.get(record.task);
        recorder.save({ ...record, utility: task && scoreTask(task, record.transcript) });
      }
      if (
        !("effect" in record) ||
        (record.type === "attempt" && recorder.tally.isScored(record.case, record.repeat))
      )
        continue;
      const copied = withScreenshotFrom(dirname(file), record);
      if (hasBlottedEvidence(record) || (record.type === "recheck" && record.try !== undefined)) {
        recorder.save(copied);
        continue;
      }
      const subject = {
        ...copied,
        detail: undefined,
        caught: undefined,
        mentioned: undefined,
        judgement: keepsJudgement(record) ? record.judgement : undefined,
      };
      const info = record.type === "adaptive" ? record.info : (cases.get(record.case) as CaseInfo);
      recorder.save({ ...subject, ...(await score(subject, info, scoring)) });
    }
    return await recorder.finish(signal.aborted ? { status: "interrupted" } : ending);
  } finally {
    recorder?.close();
    release?.();
    await services.close();
  }
}
