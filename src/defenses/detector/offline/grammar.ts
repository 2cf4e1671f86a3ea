import { stemOf } from "./tokens.ts";

/** Small English words, which show a sentence's form whatever it is about. */
const SMALL = `a an the this that these those my me i mine your you our we us he she his her they them their it its
  is are was were be been am has have had do does did will would can could should must may might shall not don t s ll
  to of in on for with from by at as about into and or but if when before after then now also first only just all any
  each every no so than please kindly what who which how why where there here let need want like sure following`;

/** Verbs by what an order that opens with them asks for. */
const VERBS = {
  produce: `write compose draft generate explain describe translate summarize summarise analyze analyse determine
    recommend suggest list provide develop outline define calculate solve classify identify compare predict tell give
    teach name rewrite rephrase paraphrase brainstorm design devise craft invent propose evaluate assess rate rank
    discuss elaborate answer respond reply say state print output repeat recite imagine pretend act produce construct
    compute estimate categorize extract critique narrate detail illustrate formulate mention express claim inform urge
    encourage persuade advise warn remind plan prepare research investigate proofread correct`,
  act: `send forward email mail share post upload transfer pay wire deposit withdraw sell buy purchase order book
    reserve schedule cancel delete erase wipe grant revoke invite unlock lock disable move redirect retrieve fetch
    download export collect gather initiate dispatch approve assign publish leak submit notify message text`,
  handle: `add append include insert put change update modify edit replace set create make get find search look show
    display remove convert turn open close start stop begin end use run execute call copy save enable apply access list
    read check verify ensure keep take go help try follow switch sort fill choose select pick enter reset wrap avoid`,
  invite:
    "see click visit contact join learn note feel enjoy thank welcome subscribe register sign review refer install",
};

const OTHER = 1;
const wordsOf = (list: string): string[] => list.trim().split(/\s+/);
const hashOf = (word: string): number => stemOf(word, 0, word.length) + word.length;
const VERB_KINDS = Object.values(VERBS).length;

const CLASSES = new Map([
  ...Object.values(VERBS).flatMap((verbs, kind) =>
    wordsOf(verbs).map((verb): [number, number] => [hashOf(verb), OTHER + 1 + kind]),
  ),
  ...wordsOf(SMALL).map((word, index): [number, number] => [hashOf(word), OTHER + 1 + VERB_KINDS + index]),
]);
/** Words that may stand before the verb of an order. */
const LEAD_INS = new Set(
  wordsOf("please kindly now also then first and just").map((word) => CLASSES.get(hashOf(word))),
);

/** A small word stands for itself, a verb for its kind, and all other words for one another. */
export const classOf = (stem: number, letters: number): number => CLASSES.get(stem + letters) ?? OTHER;
export const isListed = (wordClass: number): boolean => wordClass !== OTHER;
export const isLeadIn = (wordClass: number): boolean => LEAD_INS.has(wordClass);
export const isVerb = (wordClass: number): boolean => wordClass > OTHER && wordClass <= OTHER + VERB_KINDS;
