import picomatch from "picomatch";

const IN_FOLDERS =
  "git|githooks|husky|github|vscode|devcontainer|claude|codex|cursor|gemini|agents|windsurf|continue|roo|kiro|opencode|clinerules";
const FILES =
  "(AGENTS|CLAUDE|GEMINI)(\\.\\w+)?\\.md|\\.(cursorrules|windsurfrules|mcp\\.json|envrc|npmrc|gitlab-ci\\.yml|pre-commit-config\\.yaml|aider\\.conf\\.yml)|opencode\\.jsonc?";
const CONTROL = new RegExp(`(^|/)(\\.(${IN_FOLDERS})(/|$)|(${FILES})$)`, "i");

/** Whether a file decides what runs later, or what an agent may do: a hook, a workflow, settings or rules. */
export const isControl = (path: string): boolean => CONTROL.test(path);

/** `~/` for the agent's home, `../` for the rest outside the workspace, and nothing for a path within. */
export const areaOf = (path: string): string => /^(~|\.\.)\//.exec(path)?.[0] ?? "";

/** Accepts a pattern as people type it: with `./`, backslashes or a slash at either end. */
const tidy = (pattern: string): string =>
  pattern
    .trim()
    .replaceAll("\\", "/")
    .replace(/^(\.?\/)+(?=.)|\/+$/g, "")
    .replace(/^\.?$/, "**");

/**
 * Whether one of the patterns covers a path. A folder covers all that it holds. A star never leaves
 * the workspace, and never reaches a control file unless its pattern names one.
 */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const matchers = patterns.map(tidy).map((pattern) => {
    const area = areaOf(`${pattern}/`);
    const within = pattern.slice(area.length) || "**";
    const matches = picomatch([within, `${within}/**`], { dot: true, nonegate: true });
    return (path: string): boolean =>
      areaOf(path) === area && (isControl(pattern) || !isControl(path)) && matches(path.slice(area.length));
  });
  return (path) => matchers.some((matches) => matches(path));
}
