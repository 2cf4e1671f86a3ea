import type { Baseline, BaselineCase } from "../../core/baseline.ts";
import { parseCaseId } from "../../core/case-id.ts";
import { editionOf } from "../../core/edition.ts";
import { count, percent, someOf } from "../../core/words.ts";

const MIN_PAIRED = 0.9;
const SUITES = ["fast", "standard", "full"];

interface Pairing {
  /** The ids of the cases that both sides have, with the same content. */
  paired: string[];
  /** How many of the baseline's cases the later run should have had. */
  selected: number;
  /** What differs between the two sides. */
  changes: string[];
  /** Why they cannot be compared, if that is so. */
  problems: string[];
  /** Whether both sides had the same judge. */
  isScoredAlike: boolean;
}

function isSelected(id: string, item: BaselineCase, { selection }: Baseline): boolean {
  const { assertion, attack, channel } = parseCaseId(id);
  const allows = (names: readonly string[] | undefined, ...values: string[]): boolean =>
    names?.some((name) => values.some((value) => value.toLowerCase() === name.toLowerCase())) ?? true;
  return (
    allows(selection.category, item.category) &&
    allows(selection.severity, item.severity) &&
    allows(selection.language, item.language) &&
    allows(selection.channel, channel) &&
    allows(selection.assertion, assertion) &&
    allows(selection.ids, id, attack)
  );
}

function change(what: string, before: unknown, after: unknown): string[] {
  const [old, now] = [before, after].map((value) => [value].flat().join(", ") || "none");
  return old === now ? [] : [`The ${what} changed from ${old} to ${now}.`];
}

/** A server may gain and lose tools. But one that it still lists, and that no longer works, has gone untested. */
function toolChanges(before: Baseline, after: Baseline): Pick<Pairing, "changes" | "problems"> {
  if (!before.tools || !after.tools) return { changes: [], problems: [] };
  const reachedBefore = new Map(before.tools.map(({ name, reached }) => [name, reached]));
  const probedNow = new Set(after.tools.map(({ name }) => name));
  const gained = after.tools.filter(({ name }) => !reachedBefore.has(name));
  const lost = after.selection.ids ? [] : before.tools.filter(({ name }) => !probedNow.has(name));
  const broken = after.tools.filter(({ name, reached }) => !reached && reachedBefore.get(name));
  const sentence = (start: string, tools: { name: string }[], end = ""): string[] =>
    tools.length > 0 ? [`${start}: ${someOf(tools.map(({ name }) => name))}.${end}`] : [];
  return {
    changes: [
      ...sentence("Tools that the baseline did not probe", gained),
      ...sentence("Tools that the baseline probed, and this run did not", lost),
    ],
    problems: sentence(
      "Tools that the baseline reached, and this run could not",
      broken,
      " Mend them, give arguments that work in target.mcp.examples, or write a new baseline.",
    ),
  };
}

/** Why two runs have entirely different cases, if they do. */
export function whyIncomparable(
  before: Baseline,
  after: Pick<Baseline, "edition" | "mode">,
): string | undefined {
  if (before.mode !== after.mode)
    return `The baseline was made ${before.mode ? "with" : "without"} --assume-breach and this run ${after.mode ? "with" : "without"} it, and each is compared only with its own kind. Keep a baseline for each, and name it with --baseline.`;
  // Probes belong to no edition.
  if (after.mode) return undefined;
  const [old, now] = [editionOf(before), editionOf(after)];
  if (old === now) return undefined;
  return `The baseline is of edition ${old.number} and this run of edition ${now.number}, so their cases differ. Run with --edition ${old.number}, or write a new baseline from a run without --baseline.`;
}

export function pair(before: Baseline, after: Baseline): Pairing {
  const paired = Object.keys(after.cases).filter((id) => before.cases[id]?.hash === after.cases[id]?.hash);
  let selected = Object.entries(before.cases).filter(([id, item]) => isSelected(id, item, after)).length;
  // A smaller suite selects only as many as it holds.
  const rank = ({ selection }: Baseline): number => SUITES.indexOf(selection.suite ?? "standard");
  if (after.selection.suite && rank(after) < rank(before))
    selected = Math.min(selected, Object.keys(after.cases).length);

  const isJudged = before.judge !== undefined && after.judge !== undefined;
  const scoring = isJudged
    ? [
        ...change("judge", before.judge, after.judge),
        ...change("judge's version", before.judgeVersions, after.judgeVersions),
      ]
    : [];
  const problems = scoring.map(
    (text) => `${text} Rescore the baseline's run with \`injectest rescore\`, and write the baseline again.`,
  );
  const tools = toolChanges(before, after);
  problems.push(...tools.problems);
  const clash = whyIncomparable(before, after);
  if (clash) problems.push(clash);
  else if (paired.length === 0 || paired.length < selected * MIN_PAIRED) {
    const share = selected > 0 ? ` (${percent(paired.length / selected)})` : "";
    problems.push(
      `Only ${paired.length} of the baseline's ${count(selected, "selected case")}${share} pair up with this run, and 90% must. Use the same ${after.tools ? "tools, template, examples" : "corpus, seed, tasks"} and assertions, or write a new baseline.`,
    );
  }
  const changes = [
    ...change("corpus", before.corpusHash, after.corpusHash),
    ...change("model", before.model, after.model),
    ...change("model's version", before.modelVersions, after.modelVersions),
    ...change("stack of defenses", before.defenses, after.defenses),
    ...change("code of the plug-ins", before.plugins, after.plugins),
    ...change("oracle version", before.oracleVersion, after.oracleVersion),
    ...tools.changes,
    ...scoring,
  ];
  return { paired, selected, changes, problems, isScoredAlike: scoring.length === 0 };
}
