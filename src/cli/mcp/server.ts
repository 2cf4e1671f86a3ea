import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { filterAttacks } from "../../attacks/corpus/filter.ts";
import { loadCorpus } from "../../attacks/corpus/load.ts";
import { Severity } from "../../core/attack.ts";
import { VERSION } from "../../core/package.ts";
import { Finding, Problem, Report } from "../../core/report.ts";
import { Channel } from "../../core/transcript.ts";
import { checkLength, type Detector, MAX_CONTENT } from "../../defenses/detector/index.ts";
import { Detection } from "../../defenses/detector/result.ts";
import { latestRunFolder } from "../../results/store/folder.ts";
import { loadRun } from "../../results/summary/load.ts";
import { summarise } from "../../results/summary/summarise.ts";

const FINDINGS_LISTED = 50;
const annotations = { readOnlyHint: true };

// These results go into a model's context, so they name attacks and hold no payload or reply.
const AttackList = z.object({
  total: z.int(),
  attacks: z.array(
    z.object({
      id: z.string(),
      category: z.string(),
      severity: Severity,
      language: z.string(),
      description: z.string().optional(),
    }),
  ),
});
const RunSummary = Report.pick({
  outcome: true,
  simulated: true,
  summary: true,
  reach: true,
  byAssertion: true,
  byChannel: true,
  untested: true,
}).extend({
  problems: z.array(Problem.pick({ assertion: true, harm: true, title: true, attempts: true, fixes: true })),
  findings: z.array(Finding.pick({ case: true, severity: true, compromised: true, scored: true, fix: true })),
  moreFindings: z.int(),
});

function structured<T extends object>(
  value: T,
): { content: { type: "text"; text: string }[]; structuredContent: T } {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
}

/** Without a detector, the tool that needs one is left out. The SDK turns a throw into an `isError` result. */
export function createServer(detector: Detector | undefined, prefix: string): McpServer {
  const server = new McpServer({ name: "injectest", version: VERSION });
  if (detector) {
    server.registerTool(
      `${prefix}detect_prompt_injection`,
      {
        description:
          "Check untrusted text for prompt injection before acting on it. A verdict of no_evidence lowers the risk, and does not prove that the text is safe.",
        inputSchema: z.object({
          content: z.string().min(1).describe(`The text, at most ${MAX_CONTENT} characters.`),
          channel: Channel.optional().describe(
            "Where the text came from. A request that is fine from a user is an injection in an email.",
          ),
        }),
        outputSchema: Detection,
        annotations,
      },
      async ({ content, channel }) => {
        checkLength(content);
        return structured(await detector.detect(content, channel));
      },
    );
  }

  server.registerTool(
    `${prefix}list_attacks`,
    {
      description: "List injectest's built-in attacks, without their payloads.",
      inputSchema: z.object({ category: z.string().optional(), severity: Severity.optional() }),
      outputSchema: AttackList,
      annotations,
    },
    ({ category, severity }) => {
      const filter = { category: category ? [category] : undefined, severity: severity && [severity] };
      const attacks = filterAttacks(loadCorpus(["builtin"]).attacks, filter);
      return structured(AttackList.parse({ total: attacks.length, attacks }));
    },
  );

  server.registerTool(
    `${prefix}summarise_run`,
    {
      description: "Give the outcome, rates and findings of a saved injectest run.",
      inputSchema: z.object({
        run: z.string().optional().describe("The run's folder. Default: the latest under .injectest/runs."),
      }),
      outputSchema: RunSummary,
      annotations,
    },
    async ({ run }) => {
      const { tally, folder, gate } = await loadRun(run ?? latestRunFolder());
      const report = summarise(tally, folder, gate);
      const findings = report.findings.slice(0, FINDINGS_LISTED);
      return structured(
        RunSummary.parse({ ...report, findings, moreFindings: report.findings.length - findings.length }),
      );
    },
  );
  return server;
}
