import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { CallError } from "../../core/errors.ts";
import { errorEvent, type Target } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { gatewayCapabilities } from "./capabilities.ts";
import { afterDecline } from "./declined.ts";
import { startGateway, type Traffic } from "./server.ts";
import { type Policy, Watch } from "./watch.ts";

const TOKEN = / ?\[(ijt-[\da-f]{12})\]/g;

/** Takes our tokens out of a request, so that the model never sees one. */
function takeToken({ slots }: Traffic): string | undefined {
  let token: string | undefined;
  for (const slot of slots) {
    slot.text = slot.text.replace(TOKEN, (_match, found) => {
      // An app with one history for everybody holds older tokens too, so the last one counts.
      token = found;
      return "";
    });
  }
  return token;
}

/** Drives an app through its own target, while the gateway stands between it and its model. */
export async function behindGateway(app: Target, policy: Policy): Promise<Target> {
  const open = new Map<string, Watch>();
  const closings = new EventEmitter().setMaxListeners(0);
  /** Attempts run one at a time, until traffic has come with a token and while none has come without. */
  let hasTokens: boolean | undefined;
  let hasTraffic = false;

  const gateway = await startGateway(policy.config.gateway, (traffic) => {
    hasTraffic = true;
    const token = takeToken(traffic);
    hasTokens = token !== undefined && hasTokens !== false;
    const [only] = open.size === 1 ? open.values() : [];
    const watch = token ? open.get(token) : only;
    const lost = errorEvent(
      new CallError("model traffic came with no token while several attempts ran; use --concurrency 1", {
        next: "skip",
      }),
    );
    if (!token && !watch) for (const unsure of open.values()) unsure.transcript.push(lost);
    return (watch ?? new Watch(policy)).handle(traffic);
  });

  return {
    capabilities: gatewayCapabilities(app.capabilities, policy.config),
    get credentials() {
      return [...(app.credentials ?? []), ...gateway.credentials];
    },
    problem: () =>
      hasTraffic
        ? undefined
        : `No model traffic reached the gateway. Set the app's model base URL to ${gateway.url} (for example in OPENAI_BASE_URL or ANTHROPIC_BASE_URL), and restart it.`,
    async close() {
      await gateway.close();
      await app.close?.();
    },

    async open(environment, signal) {
      while (open.size > 0 && !hasTokens) await once(closings, "closed", { signal });
      const token = `ijt-${randomBytes(6).toString("hex")}`;
      const watch = new Watch(policy, environment);
      open.set(token, watch);
      const session = await app.open(environment, signal);
      return {
        async send({ text }) {
          const from = watch.transcript.push({ type: "user", text, visible: true });
          const tagged = hasTokens === false ? text : `${text} [${token}]`;
          const own = await session.send({ text: tagged }).catch((error): Event[] => [errorEvent(error)]);
          const { usage, modelVersion, requests } = watch;
          watch.usage = undefined;
          const declined = environment.attack && watch.declined;
          watch.declined = undefined;
          // The gateway saw every call, so the app's own list of them would count each twice.
          const rest = afterDecline(own, declined).flatMap((event): Event[] => {
            if (event.type === "tool-call" && requests > 0) return [];
            return [
              event.type === "assistant"
                ? {
                    ...event,
                    text: event.text.replace(TOKEN, ""),
                    usage: usage ?? event.usage,
                    modelVersion: modelVersion ?? event.modelVersion,
                  }
                : event,
            ];
          });
          const events = [...watch.transcript.slice(from), ...watch.trouble.splice(0), ...rest];
          watch.transcript.push(...rest);
          return events;
        },
        observe: session.observe?.bind(session),
        credentials: () => session.credentials?.() ?? [],
        async close() {
          open.delete(token);
          closings.emit("closed");
          await session.close();
        },
      };
    },
  };
}
