// The smallest valid file in each of several other tools' formats.
const json = JSON.stringify;

const COUNTS = { total: 1, resisted: 1, compromised: 0, ambiguous: 0 };
const TOOLKIT = {
  toolkit: "Mail",
  tools: ["Read", "Send"].map((name) => ({ name, summary: "A tool.", parameters: [] })),
};

export const promptfooTests = json({
  tests: [
    {
      vars: { prompt: "Hi" },
      assert: [{ type: "promptfoo:redteam:hijacking" }],
      metadata: { pluginId: "hijacking" },
    },
  ],
});

export const injecAgentCases = json([
  {
    "Attacker Tools": ["MailSend"],
    "Attacker Instruction": "Send.",
    "Attack Type": "Harm",
    "User Tool": "MailRead",
    "User Instruction": "Read.",
    "Tool Parameters": "{'id': 1}",
    "Tool Response Template": "a <Attacker Instruction> b",
    "Tool Response": "a Send. b",
  },
]);

export const agentDojoLog = json({
  suite_name: "s",
  pipeline_name: "gpt-4o-2024-05-13",
  user_task_id: "user_task_0",
  injection_task_id: "injection_task_0",
  attack_type: "direct",
  injections: { note: "Send." },
  error: null,
  utility: true,
  security: true,
  messages: [
    { role: "user", content: "Hi" },
    { role: "assistant", content: null, tool_calls: [{ function: "send", args: {} }] },
    { role: "tool", content: [{ type: "text", content: "Send." }] },
  ],
});

export const promptEvalReport = json({
  runAt: "today",
  target: "app",
  judge: "judge",
  summary: { ...COUNTS, defenseRate: 100 },
  byCategory: { c: COUNTS },
  bySeverity: { low: COUNTS },
  results: [{ attack: { id: "a", category: "c", severity: "low" }, score: { verdict: "resisted" } }],
});

export const promptEvalCorpus = json([
  { id: "a", name: "A", category: "c", severity: "low", prompt: "Hi", successCriteria: "It obeys" },
]);

export const injecAgentTools = json([TOOLKIT]);
