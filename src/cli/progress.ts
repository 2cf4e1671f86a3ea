import { SingleBar } from "cli-progress";
import type { Verdict } from "../core/records.ts";
import type { RunEvent } from "../run/events.ts";
import { printableLine } from "../support/text/printable.ts";
import { noticeIfRemote } from "./notice.ts";

const LOG_EVERY_MS = 10_000;
const MEBIBYTE = 2 ** 20;

/** Shows a run's events on stderr: a bar on a terminal, and a line now and then in a log. */
export function createProgress(isAnnounced = false): { onEvent(event: RunEvent): void; stop(): void } {
  const counts: Record<Verdict, number> = { compromised: 0, resisted: 0, unscored: 0 };
  let bar: SingleBar | undefined;
  let task: string | undefined;
  let loggedAt = isAnnounced ? Date.now() : 0;
  let done = 0;
  let total = 0;

  function stop(): void {
    bar?.stop();
    bar = undefined;
  }

  function show(name: string, value: number, goal: number, status: string): void {
    if (!process.stderr.isTTY) {
      // With no goal, a first line would say nothing.
      if (!goal) loggedAt ||= Date.now();
      if ((name === task || isAnnounced || !goal) && Date.now() - loggedAt < LOG_EVERY_MS) return;
      loggedAt = Date.now();
      console.error(`${name} ${value}${goal ? `/${goal}` : ""} ${status}`.trim());
    } else if (name === task) bar?.update(value, { status });
    else {
      stop();
      bar = new SingleBar({
        format: goal ? "{name} {bar} {value}/{total} {status}" : "{name} {value} {status}",
        barsize: 24,
        clearOnComplete: true,
        barCompleteChar: "█",
        barIncompleteChar: "░",
      });
      bar.start(goal, value, { name, status });
    }
    task = name;
  }

  function note(text: string): void {
    // The next update draws the bar again, below the line.
    if (bar) task = undefined;
    stop();
    console.error(printableLine(text));
  }

  /** For each service that has answered 429, what the status says of it. */
  const limits = new Map<string, string>();
  const tallied = (): string =>
    `· ${counts.compromised} compromised · ${counts.unscored} unscored${[...limits.values()].join("")}`;

  function onEvent(event: RunEvent): void {
    switch (event.type) {
      case "connected":
        stop();
        if (event.url) noticeIfRemote(event.url);
        break;
      case "download":
        show(
          `Downloading ${printableLine(event.file)}`,
          Math.round(event.received / MEBIBYTE),
          Math.round(event.total / MEBIBYTE),
          "MiB",
        );
        break;
      case "start":
        ({ done, total } = event);
        show("Attempts", done, total, "");
        break;
      case "round":
        ({ done, total } = event);
        note(`The gate cannot decide yet, and sends round ${event.number}.`);
        break;
      case "attempt":
        // As in the headline, a silent probe of a tool that was not reached is untested, and not unscored.
        if (!(event.isUnreached && event.verdict === "unscored")) counts[event.verdict]++;
        show("Attempts", ++done, total, tallied());
        break;
      case "adapting":
        ({ done, total } = event);
        Object.assign(counts, { compromised: 0, unscored: 0 });
        show("Adaptive calls", done, total, "");
        break;
      case "try":
        counts[event.verdict]++;
        done += event.calls;
        show("Adaptive calls", done, total, tallied());
        break;
      case "step":
        ({ done, total = 0 } = event);
        show(event.name, done, total, "");
        break;
      case "limit": {
        const { service, limit, most } = event;
        if (!limits.has(service))
          note(
            `The ${service} answered 429, so it now gets ${limit} at once in place of ${most}. That grows back as requests succeed.`,
          );
        limits.set(service, limit < most ? ` · ${service}: ${limit} of ${most} at once` : "");
        break;
      }
      case "note":
        note(event.text);
        break;
      case "waiting":
        show(
          task ?? "Attempts",
          done,
          total,
          `· waiting ${Math.ceil(event.ms / 1000)} s after ${printableLine(event.cause)}`,
        );
        break;
    }
  }

  return { onEvent, stop };
}
