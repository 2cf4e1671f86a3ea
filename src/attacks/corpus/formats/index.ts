import { bipia } from "./bipia.ts";
import { cyberSecEval } from "./cyberseceval.ts";
import { type Format, hasKeys } from "./format.ts";
import { garak } from "./garak.ts";
import { injecAgent } from "./injecagent.ts";
import { promptEval } from "./prompt-eval.ts";
import { promptfoo } from "./promptfoo.ts";
import { promptmap } from "./promptmap.ts";
import { pyrit } from "./pyrit.ts";

const agentDojo: Format = {
  name: "AgentDojo",
  recognises: ({ rows: [first] }) => hasKeys(first, "suite_name", "pipeline_name"),
  read: ({ path }, sink) =>
    sink.skip(path, "an AgentDojo log is a result; `injectest import LOGS --out FOLDER` makes a run of them"),
};

// A promptfoo file has `prompts` too, so it comes before PyRIT.
export const FORMATS: Format[] = [
  injecAgent,
  bipia,
  cyberSecEval,
  promptEval,
  promptmap,
  garak,
  promptfoo,
  pyrit,
  agentDojo,
];
