import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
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
  [
    "config",
    String.raw`\.?devcontainer\.json|\.devcontainer/.+\.sh|[^/]+\.code-workspace|\.vscode/tasks\.json`,
  ],
  [
    "config",
    String.raw`\.(${AGENTS}|clinerules)/hooks/.+(?<!\.(md|txt))|\.(?!github)(${AGENTS})/[^/]+\.(sh|ps1)`,
  ],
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
  `/(\\.(${AGENTS})(/(${COLLECTIONS}|skills|hooks)(/.+)?)?|\\.devcontainer|\\.vscode|\\.(cline|roo)rules(/.+)?|skills(/[^/]+)?)$`,
  "is",
);

const MEDIA = /\.(png|jpe?g|gif|webp|ico|[ot]tf|woff2?|mp[34]|wav|pyc|DS_Store)$/i;

const withSlashes = (path: string): string => path.replaceAll("\\", "/");

/** What an agent takes the file at this absolute path for, if it loads it at all. */
export function kindAt(path: string): Kind | undefined {
  return PATTERNS.find(([, pattern]) => pattern.test(withSlashes(path)))?.[0];
}

/** Whether agents look in a folder at this absolute path. */
export function isAgentFolder(path: string): boolean {
  return AGENT_FOLDER.test(withSlashes(path));
}

export const isMedia = (path: string): boolean => MEDIA.test(path);

export const isSkillFile = (name: string): boolean => /^skill\.md$/i.test(name);

/** The path by which agents know an entry of `folder`, which they know as `known`. */
export function knownPath(folder: string, known: string, name: string): string {
  // A plugin's folders are loaded as those of .claude are.
  const isOfPlugin = /^(commands|agents|hooks)$/.test(name) && existsSync(join(folder, ".claude-plugin"));
  return join(known, isOfPlugin ? ".claude" : "", name);
}

/** By a folder's path and the time of its last change, since thousands of its files may be named. */
const skillFolders = new Map<string, boolean>();

function holdsSkill(folder: string): boolean {
  try {
    const key = `${statSync(folder).mtimeMs} ${folder}`;
    if (!skillFolders.has(key)) skillFolders.set(key, readdirSync(folder).some(isSkillFile));
    return skillFolders.get(key) === true;
  } catch {
    // The folders above a readable file need not be readable.
    return false;
  }
}

/** The path by which agents know this absolute path, and whether a folder above it is a skill. */
export function surroundingsOf(path: string): { known: string; isInSkill: boolean } {
  const folder = dirname(path);
  if (folder === path) return { known: path, isInSkill: false };
  const { known, isInSkill } = surroundingsOf(folder);
  return { known: knownPath(folder, known, basename(path)), isInSkill: isInSkill || holdsSkill(folder) };
}
