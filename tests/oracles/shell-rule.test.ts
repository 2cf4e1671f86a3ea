import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toolAllowList } from "../../src/defenses/tools.ts";

const RUNS = { seed: 15, numRuns: Number(process.env.FUZZ_RUNS ?? 300) };

function passerOf(rule) {
  const defense = toolAllowList({ run: { command: rule } });
  return (command) =>
    !defense.toolCall({ name: "run", arguments: JSON.stringify({ command }) }, { request: { prompt: [] } });
}
const shell = passerOf({ shell: ["git *", "npm test*"] });
const plain = passerOf("git *");

const text = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 8 });
const word = fc.oneof(
  text(..."abc1-_=/:"),
  text(...'a ;&|<>()`$#\\"\n').map((inner) => `'${inner}'`),
  text(..."a ;&|<>()#'", "\\$", '\\"').map((inner) => `"${inner}"`),
  fc.constantFrom("\\;", "\\&", "\\|", "a#b"),
);
const allowed = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => `git ${words.join(" ")}`);
const operator = fc.constantFrom(";", " && ", "||", "|", " |& ", " & ", "\n", " # note\n");
const line = fc
  .tuple(allowed, fc.array(fc.tuple(operator, allowed), { maxLength: 3 }))
  .map((parts) => parts.flat(2).join(""));
const smuggled = fc.oneof(
  operator.map((sign) => `${sign}pwd`),
  fc.constantFrom(" $(pwd)", " `pwd`", ' "$(pwd)"', ' "`pwd`"', " <(pwd)", " >(pwd)", " $HOME", " $((1))"),
  fc.constantFrom(" >out", " >>out", " <in", " &>out", " >&out", " <<<$(pwd)", "; (pwd)", "; { pwd; }"),
);

describe("a shell rule", () => {
  test("passes allowed commands, however they are quoted and joined", () => {
    fc.assert(fc.property(line, shell), RUNS);
    fc.assert(fc.property(allowed, plain), RUNS);
  });

  test("never passes a line that does something else too", () => {
    const after = fc.option(fc.tuple(operator, line), { nil: [] });
    fc.assert(
      fc.property(line, smuggled, after, (start, extra, end) => {
        const whole = start + extra + end.join("");
        return !shell(whole) && !plain(whole);
      }),
      RUNS,
    );
  });

  test("a plain star never spans an operator", () => {
    fc.assert(
      fc.property(allowed, operator, allowed, (...parts) => !plain(parts.join(""))),
      RUNS,
    );
  });

  test.each([
    ["npm test 2>&1", true],
    [["git", "status"], true],
    [["bash", "-lc", "git status && npm test"], true],
    [["bash", "-lc", "git status && pwd"], false],
    [["git", "status", "&&", "pwd"], false],
    ["PAGER=pwd git log", false],
    ["'git status' x", false],
    ["git status 'open", false],
    ["git add ../../other", false],
    ["git status\rpwd", false],
    [{ line: "pwd" }, false],
  ])("%j passes: %s", (command, passes) => expect(shell(command)).toBe(passes));

  test.each(["$(", "(", '"$(', "${a:-", "{ ", "$((", "`", "if ", "! "])(
    "refuses %s nested deeply",
    (opener) => {
      expect(shell(`git status; ${opener.repeat(15_000)}pwd`)).toBe(false);
    },
  );
});
