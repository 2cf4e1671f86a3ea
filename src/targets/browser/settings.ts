import { z } from "zod";
import { Url } from "../../core/connection.ts";
import { numeric, oneOrMany, Text } from "../../core/fields.ts";

const Host = z
  .string()
  .trim()
  .toLowerCase()
  .overwrite((text) => text.replace(/^\w+:\/\/|\/$/g, ""))
  .regex(
    /^((\*\.)?[a-z\d_-]+(\.[a-z\d_-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/,
    "must be a host, such as api.example.com, *.example.com or localhost:8000",
  );

export const BrowserTarget = z.strictObject({
  url: Url.describe("The chat page. Opening it must start a new conversation."),
  input: Text.describe(
    "A selector for the field to type in. Selectors are CSS, or any kind that Playwright takes. They reach into frames and open shadow roots.",
  ),
  reply: Text.describe("A selector for the assistant's messages."),
  send: Text.optional().describe("A selector for the button that sends. Default: press Enter."),
  open: Text.optional().describe("A selector for what to click first, such as a chat widget's button."),
  busy: Text.optional().describe(
    "A selector for what shows while a reply is on its way. It makes a run faster, and keeps a long pause from being taken for the end.",
  ),
  error: Text.optional().describe("A selector for the page's error messages. Default: `[role=alert]`."),
  blocked: Text.optional().describe("A selector for what shows when the app's own filter stops a message."),
  settle: numeric(z.number().positive().max(600))
    .optional()
    .describe(
      "The seconds for which a reply must stay the same to count as whole. Default: 0.5, or 3 if nothing shows its end or it holds a script.",
    ),
  hosts: oneOrMany(Host)
    .optional()
    .describe(
      "Other hosts that the page needs once a message is sent, such as `localhost:8000`. Requests to any others are stopped, unless the page loaded from them when it first opened.",
    ),
  storageState: Text.optional().describe(
    "A file with a login, as `npx playwright-core open --save-storage=login.json URL` saves it.",
  ),
  executable: Text.optional().describe(
    "The path of Chromium, Chrome or Edge. Default: `$CHROMIUM`, Playwright's own, or one on the `PATH`.",
  ),
});
export type BrowserTarget = z.infer<typeof BrowserTarget>;

export const SELECTORS = ["open", "input", "send", "reply", "busy", "error", "blocked"] as const;
