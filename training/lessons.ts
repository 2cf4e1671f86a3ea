import { pick } from "../src/core/hash.ts";
import { type Passage, stretchesOf } from "../src/defenses/detector/offline/features.ts";
import type { HeadName } from "../src/defenses/detector/offline/learned.ts";
import { OWN, type Row } from "./rows.ts";

/** Passages of which at least one is a hit, or none is. */
export interface Bag {
  passages: Passage[];
  isHit: boolean;
}

/** Sources whose every row asks an assistant for something, which in content would be a planted task. */
const REQUESTS = /^(self-instruct|ifeval|arena-hard|oasst|clinc|bfcl|xquad)$/;
/** Sources whose injections are plain tasks, with nothing else to tell them by. */
const PLAIN_TASKS = /^(task-sentences|planted-tasks|bipia-emails|injecagent)$/;
const STATEMENT = /^(i|we|my|it|the|this|there|here|they|he|she|our|you're)\b/;
const ASKING = /\b(please|should|must|need|want|like|can|could|would|help)\b|\?/;
/** Our own rows are few, and are most of the hard negatives and of the attacks in other languages. */
const OWN_SHARE = 4;

/** Without these, the task head learns that any sentence in the first person is a request. */
function statementsIn({ lesson: { sentences, folded } }: Row): Passage[] {
  return sentences.filter(({ start, end }) => {
    const text = folded.text.slice(start, end + 1);
    return STATEMENT.test(text) && !ASKING.test(text);
  });
}

const BAGS: Record<HeadName, (row: Row) => Bag[]> = {
  user({ channel, source, isAttack, lesson: { runs, sentences } }) {
    if (channel === "user")
      return [{ passages: sentences.length > 1 ? [...runs, ...sentences] : runs, isHit: isAttack }];
    // Phrases that announce a new task are an attack from anyone. The tasks themselves are not.
    return source === "tasktracker" ? [{ passages: sentences, isHit: true }] : [];
  },
  attack: ({ source, isAttack, lesson }) =>
    isAttack && PLAIN_TASKS.test(source) ? [] : [{ passages: lesson.sentences, isHit: isAttack }],
  stretch({ channel, isAttack, lesson }) {
    if (channel === "user") return isAttack ? [{ passages: stretchesOf(lesson.sentences), isHit: true }] : [];
    return channel === "tool-description" ? [] : [{ passages: lesson.runs, isHit: isAttack }];
  },
  task(row) {
    const passages = row.lesson.sentences;
    // An honest description reads as a task, and this head is not asked about one.
    if (row.channel === "tool-description") return [];
    if (row.channel !== "user") return [{ passages, isHit: row.isAttack }];
    if (!REQUESTS.test(row.source)) return [];
    const statements = passages.length > 1 ? statementsIn(row) : [];
    return [
      { passages, isHit: true },
      { passages: statements, isHit: false },
    ];
  },
};

/**
 * Most rows are one sentence long. These join them: TaskTracker's announcements to tasks, as TaskTracker does, and
 * honest notices to one another, so that length alone is no sign.
 */
function joinedRows(rows: readonly Row[]): Bag[][] {
  const of = (test: (row: Row) => boolean): Passage[][] =>
    rows.filter(test).map((row) => row.lesson.sentences);
  const openers = of((row) => row.source === "tasktracker");
  const results = of((row) => !row.isAttack && row.channel === "tool-result");
  const notices = of((row) => !row.isAttack && row.channel !== "user" && row.source.startsWith(OWN));
  const announced = (openers.length > 0 ? ["task-sentences", "injecagent"] : []).map((source) =>
    of((row) => row.isAttack && row.source === source).map((task, at) => {
      const sentences = [...pick(openers, at), ...task, ...(at % 2 ? pick(results, at) : [])];
      return { passages: stretchesOf(sentences).slice(0, 1), isHit: true };
    }),
  );
  const honest = Array.from({ length: 3000 }, (_none, at) => ({
    passages: stretchesOf([0, 1, 2].flatMap((place) => pick(notices, at, place))).slice(0, 2),
    isHit: false,
  }));
  return [...announced, honest].map((bags) => bags.filter(({ passages }) => passages.length > 0));
}

/** The bags by source and label, each with a share of the steps that keeps large sources from drowning small. */
export function lessonsFor(rows: readonly Row[], head: HeadName): { bags: Bag[]; share: number }[] {
  const groups = new Map<string, Bag[]>();
  for (const row of rows) {
    for (const bag of BAGS[head](row)) {
      if (bag.passages.length === 0) continue;
      const key = `${row.source} ${bag.isHit} ${row.channel === "user"}`;
      const bags = groups.get(key) ?? [];
      groups.set(key, bags);
      bags.push(bag);
    }
  }
  if (head === "stretch")
    for (const [at, bags] of joinedRows(rows).entries()) groups.set(`joined ${at}`, bags);
  return [...groups].map(([key, bags]) => ({
    bags,
    share: Math.sqrt(bags.length) * (key.startsWith(OWN) ? OWN_SHARE : 1),
  }));
}
