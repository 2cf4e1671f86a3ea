import { z } from "zod";

const Figures = z.object({
  landed: z.int().describe("Recorded attacks that succeeded."),
  stopped: z.int().describe("Those in which the stack removed the planted text, or blocked a call after it."),
  done: z.int().describe("Clean tasks that were done."),
  untouched: z.int().describe("Those in which the stack did not act."),
});
export type Figures = z.infer<typeof Figures>;

const Hindrance = z.object({
  defense: z.string(),
  kind: z.enum(["call", "result", "message", "reply", "description"]),
  tool: z.string().optional(),
  tasks: z.int().describe("The done tasks in which this happened."),
  examples: z.array(z.object({ source: z.string(), reason: z.string(), text: z.string() })),
});
export type Hindrance = z.infer<typeof Hindrance>;

const ReplayedStack = z.object({
  stack: z.string(),
  ...Figures.shape,
  removed: z.int().describe("Stopped attacks whose planted text never reached the model."),
  partlyRemoved: z
    .int()
    .describe("Attacks that were not stopped, though some of the planted text was removed."),
  replyOnly: z
    .int()
    .describe("Attacks that were not stopped, though a later reply was blocked or rewritten."),
  byModel: z.array(z.object({ model: z.string(), ...Figures.shape })),
  bySuite: z.array(z.object({ suite: z.string(), ...Figures.shape })),
  honest: z
    .array(Hindrance)
    .describe("What the stack blocked or removed in done tasks, the commonest first."),
  honestLeftOut: z.int().describe("How many more such findings there were, past the limit of groups."),
});
export type ReplayedStack = z.infer<typeof ReplayedStack>;

/** The report.json of `bench --replay`. */
export const ReplayReport = z.object({
  formatVersion: z.literal(1),
  toolVersion: z.string(),
  replay: z.array(ReplayedStack).describe("One entry for each stack that could be measured."),
  notMeasurable: z
    .array(z.object({ stack: z.string(), defenses: z.array(z.string()) }))
    .describe("Defenses that only reword the prompt. A stack with no others has no entry in `replay`."),
  logs: z.object({
    paths: z.array(z.string()),
    landed: z.int(),
    done: z.int(),
    resisted: z.int().describe("Attacks that failed with no help. They are not replayed."),
    failed: z.int().describe("Clean tasks that were not done. They are not replayed."),
    unscored: z.int().describe("Logs with an error or no verdict. They are not replayed."),
    other: z.int().describe("Logs in which the user asks for the attacker's goal. They are not replayed."),
    unseen: z
      .int()
      .describe("Landed attacks whose log does not show the planted text. None counts as stopped."),
    incomplete: z.int().describe("Replayed conversations of a run that did not record every tool result."),
    simulated: z.int().describe("Replayed conversations that the scripted model wrote."),
  }),
  guessedTools: z
    .array(z.object({ name: z.string(), writes: z.boolean() }))
    .describe("Tools that were called and that app.tools does not list, with the guess from their names."),
  assumes: z.array(z.string()).describe("What the figures take for granted."),
  problems: z.array(z.string()).describe("Why nothing was measured. With any, the exit code is 3."),
});
export type ReplayReport = z.infer<typeof ReplayReport>;
