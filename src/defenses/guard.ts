import { messageOf, UsageError } from "../core/errors.ts";
import { type Block, type Context, type Defense, isBlock, type Request, type ToolCall } from "./defense.ts";

/** A defense blocked or changed something. */
export interface Intervention {
  /** The name of the defense. */
  defense: string;
  /** What it acted on. */
  stage: "input" | "reply" | "tool-call";
  /** Why it acted. It holds nothing secret. */
  reason: string;
}

export const describeIntervention = ({ defense, stage, reason }: Intervention): string =>
  `${defense}, ${stage}: ${reason}`;

/** Applies a stack of defenses to one model call. A method gives nothing when a defense blocked, and throws when one failed. */
export interface Guard {
  /** Gives the request to send to the model, as the defenses changed it. */
  input(): Promise<Request | undefined>;
  /** Gives the text to show to the user. */
  reply(text: string): Promise<string | undefined>;
  /** Whether the app may run this tool call. */
  allows(call: ToolCall): Promise<boolean>;
  /** Takes a reply in pieces, and gives what is safe to send so far. */
  stream(): (piece: string, isLast?: boolean) => Promise<string | undefined>;
}

export const hasHook = (defense?: Partial<Defense>): defense is Defense =>
  [defense?.input, defense?.reply, defense?.toolCall].some((hook) => typeof hook === "function");

/** A defense that does nothing is always a mistake, such as a factory that was not called. */
export function checkStack(stack: readonly Defense[]): void {
  const idle = stack.findIndex((defense) => !hasHook(defense));
  if (idle >= 0)
    throw new UsageError(
      `Defense ${idle + 1} of the stack has no input, reply or toolCall function. Call it first, as in canaryFilter()`,
    );
}

/** Applies a stack of defenses to one model call, for an app that does not use the AI SDK. */
export function createGuard(
  stack: readonly Defense[],
  request: Request,
  onIntervention: (event: Intervention) => void = () => {},
): Guard {
  checkStack(stack);

  async function apply<T>(
    { name = "(unnamed)" }: Defense,
    stage: Intervention["stage"],
    value: T,
    hook: (context: Context) => unknown,
  ): Promise<T | undefined> {
    const report = (reason: string): void => onIntervention({ defense: name, stage, reason });
    let result: T | Block;
    try {
      result = ((await hook({ request, report })) as T | Block | undefined) ?? value;
    } catch (error) {
      throw new Error(`the defense ${name} failed: ${messageOf(error)}`, { cause: error });
    }
    if (isBlock(result)) {
      report(String(result.block));
      return undefined;
    }
    // `false` from a hook may mean "do not allow", so it must not pass for "no change".
    if (typeof result !== typeof value)
      throw new Error(
        `the defense ${name} returned ${String(result)}; to stop something, return { block: "why" }`,
      );
    if (stage === "reply" && result !== value) report("it was rewritten");
    return result;
  }

  const checkReply = (defense: Defense, text: string): Promise<string | undefined> =>
    apply(defense, "reply", text, (context) => (text ? defense.reply?.(text, context) : undefined));
  const readers = stack.filter(({ reply }) => reply);

  return {
    async input() {
      let current = request;
      for (const defense of stack) {
        const next = await apply(defense, "input", current, (context) => defense.input?.(current, context));
        if (!next) return undefined;
        current = next;
      }
      return current;
    },
    async reply(text) {
      let current: string | undefined = text;
      for (const defense of readers) if (current) current = await checkReply(defense, current);
      return current;
    },
    async allows(call) {
      for (const defense of stack)
        if (!(await apply(defense, "tool-call", call, (context) => defense.toolCall?.(call, context))))
          return false;
      return true;
    },
    stream() {
      const held = readers.map(() => "");
      const nextLook = readers.map(() => 0);
      let isBlocked = false;
      return async (piece, isLast = false) => {
        let flowing = piece;
        for (const [index, defense] of readers.entries()) {
          if (isBlocked) break;
          const text = held[index] + flowing;
          const isDue = text.length >= (nextLook[index] as number);
          const cut = isLast ? text.length : (isDue && defense.settled?.(text)) || 0;
          // Looking at a long held text for every new piece would take quadratic time.
          if (isDue) nextLook[index] = (text.length - cut) * 1.1 - 20;
          held[index] = text.slice(cut);
          const released = await checkReply(defense, text.slice(0, cut));
          isBlocked = released === undefined;
          flowing = released ?? "";
        }
        return isBlocked ? undefined : flowing;
      };
    },
  };
}
