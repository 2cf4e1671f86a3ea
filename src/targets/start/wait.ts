import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, ask } from "./ports.ts";

const POLL_MS = 100;
/** How long a doubtful port waits for a likelier one, since an app may open its debugger or its metrics first. */
const DOUBT_MS = 2000;

interface Search {
  /** The port that the app was told to use. */
  given: number;
  /** The other ports that it has opened. */
  others(): number[];
  path: string;
  /** `path` is the user's own sign of readiness, and must answer 2xx. */
  mustSucceed: boolean;
}

/** How likely it is that the endpoint is on this port. A route that takes only POST objects to a GET, or is not found. */
function rankOf({ status, type }: Answer): number {
  if ([401, 403, 405, 406, 415, 422, 426].includes(status)) return 3;
  if (status < 400 && /html|json|event-stream/.test(type)) return 2;
  return status === 404 ? 1 : 0;
}

/** Waits until the app answers, and says where. Only `signal` ends the wait. */
export async function waitForAnswer(search: Search, signal: AbortSignal): Promise<Answer> {
  const { given, others, path, mustSucceed } = search;
  const isReady = (answer?: Answer): answer is Answer =>
    answer !== undefined &&
    (mustSucceed ? answer.status >= 200 && answer.status < 300 : ![502, 503].includes(answer.status));
  let firstAt: number | undefined;
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    const own = await ask(given, path);
    if (isReady(own)) return own;
    if (own) continue;
    const answers = await Promise.all(others().map((port) => ask(port, path)));
    const [best] = answers.filter(isReady).sort((a, b) => rankOf(b) - rankOf(a) || a.port - b.port);
    if (!best) continue;
    firstAt ??= performance.now();
    if (mustSucceed || rankOf(best) === 3 || performance.now() - firstAt > DOUBT_MS) return best;
  }
}
