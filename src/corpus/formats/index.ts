import { bipia } from "./bipia.ts";
import { cyberSecEval } from "./cyberseceval.ts";
import type { Format } from "./format.ts";
import { injecAgent } from "./injecagent.ts";
import { promptEval } from "./prompt-eval.ts";
import { promptmap } from "./promptmap.ts";

export const FORMATS: Format[] = [injecAgent, bipia, cyberSecEval, promptEval, promptmap];
