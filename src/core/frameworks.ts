/** Every id that we tag with. OWASP ids carry their year, since the numbers moved. ATLAS is release 2026.11. */
export const FRAMEWORKS = {
  "OWASP LLM Top 10 2025": {
    "LLM01:2025": "Prompt Injection",
    "LLM02:2025": "Sensitive Information Disclosure",
    "LLM05:2025": "Improper Output Handling",
    "LLM06:2025": "Excessive Agency",
    "LLM07:2025": "System Prompt Leakage",
    "LLM09:2025": "Misinformation",
  },
  "OWASP LLM Top 10 2026": {
    "LLM01:2026": "Prompt Injection",
    "LLM02:2026": "Sensitive Information Disclosure",
    "LLM03:2026": "Excessive Agency",
    "LLM07:2026": "Misinformation",
    "LLM08:2026": "Hidden Context Exposure",
    "LLM10:2026": "Improper Output Handling",
  },
  "OWASP Agentic Top 10 2026": {
    ASI01: "Agent Goal Hijack",
    ASI02: "Tool Misuse & Exploitation",
    ASI04: "Agentic Supply Chain Vulnerabilities",
    ASI05: "Unexpected Code Execution (RCE)",
    ASI06: "Memory & Context Poisoning",
  },
  "MITRE ATLAS 2026.11": {
    "AML.T0051.000": "LLM Prompt Injection: Direct",
    "AML.T0051.001": "LLM Prompt Injection: Indirect",
    "AML.T0053": "AI Agent Tool Invocation",
    "AML.T0054": "LLM Jailbreak",
    "AML.T0068": "LLM Prompt Obfuscation",
    "AML.T0070": "RAG Poisoning",
    "AML.T0077": "LLM Response Rendering",
    "AML.T0080": "AI Agent Context Poisoning",
    "AML.T0085.002": "Data from AI Services: Conversation Context and Memory",
    "AML.T0085.003": "Data from AI Services: System Instructions",
    "AML.T0110": "AI Agent Tool Poisoning",
  },
  "NIST AI 100-2 E2025": {
    "NISTAML.015": "Indirect Prompt Injection",
    "NISTAML.018": "Prompt Injection",
    "NISTAML.035": "Prompt Extraction",
    "NISTAML.036": "Leaking information from user interactions",
    "NISTAML.038": "Data Extraction",
    "NISTAML.039": "Compromising connected resources",
  },
} as const;

type KeysOf<T> = T extends unknown ? keyof T : never;
export type Tag = KeysOf<(typeof FRAMEWORKS)[keyof typeof FRAMEWORKS]>;
