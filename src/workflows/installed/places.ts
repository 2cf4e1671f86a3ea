import type { Kind } from "./source.ts";

const PROSE = String.raw`\.(md|mdc|mdx|markdown|txt|toml|ya?ml|json)`;
const AGENTS =
  "agents?|claude|codex|cursor|windsurf|gemini|qwen|roo|kilocode|kiro|continue|amazonq|augment|trae|junie|opencode|openhands|aiassistant|factory|github";
const COLLECTIONS = String.raw`rules(-[\w-]+)?|commands?|agents?|prompts|instructions|chatmodes|steering|microagents|output-styles|droids`;

/** Each is matched against the end of a path, in any letter case. The first that fits decides. */
const PLACES: [Kind, string][] = [
  ["config", String.raw`(\.?|[^/]*[._-])mcp([_-](config|settings|servers))?\.(jsonc?|ya?ml)`],
  ["config", String.raw`claude_desktop_config\.json|\.claude\.json|opencode\.jsonc?|gemini-extension\.json`],
  ["config", String.raw`\.(claude|gemini|qwen|vscode|zed)/settings(\.local)?\.json|\.codex/config\.toml`],
  ["config", String.raw`(\.cursor|\.codex|\.windsurf|hooks)/hooks\.json|\.claude-plugin/[^/]+\.json`],
  ["config", String.raw`\.continue/(config|mcpServers/[^/]+)\.(json|ya?ml)`],
  ["skill", String.raw`skill\.md`],
  ["rules", String.raw`(agents?|claude|gemini|qwen|warp|crush|conventions)(\.local|\.override)?\.md`],
  [
    "rules",
    String.raw`\.(cursor|windsurf|cline|roo|kilocode)?rules(-[\w-]+)?(/.+${PROSE})?|\.goosehints|\.roomodes`,
  ],
  ["rules", String.raw`(copilot-instructions|global_rules|\.junie/guidelines|\.augment-guidelines)(\.md)?`],
  ["rules", String.raw`[^/]+\.(mdc|(instructions|prompt|chatmode|agent)\.md)`],
  ["rules", String.raw`\.(${AGENTS})/(${COLLECTIONS})/.+${PROSE}|\.(windsurf|agents?)/workflows/.+\.md`],
];
const PATTERNS = PLACES.map(([kind, end]): [Kind, RegExp] => [kind, new RegExp(`/(${end})$`, "is")]);
const AGENT_FOLDER = new RegExp(
  `/(\\.(${AGENTS})(/(${COLLECTIONS}|skills)(/.+)?)?|\\.(cline|roo)rules(/.+)?|skills(/[^/]+)?)$`,
  "is",
);

const withSlashes = (path: string): string => path.replaceAll("\\", "/");

/** What an agent takes the file at this absolute path for, if it loads it at all. */
export function kindAt(path: string): Kind | undefined {
  return PATTERNS.find(([, pattern]) => pattern.test(withSlashes(path)))?.[0];
}

/** Whether agents look in a folder at this absolute path. */
export function isAgentFolder(path: string): boolean {
  return AGENT_FOLDER.test(withSlashes(path));
}
