import type { Channel } from "../../core/transcript.ts";
import { createDetector, type Detector } from "../../defenses/detector/index.ts";
import { guessChannel } from "../../defenses/detector/offline/index.ts";
import { toDetection } from "../../defenses/detector/result.ts";
import { base64 } from "../../support/text/decode/bytes.ts";
import { type Mapped, rewrite } from "../../support/text/view.ts";
import { blotCredentials } from "./credentials.ts";
import { strongEvidence } from "./strong-evidence.ts";

const WORD = String.raw`[\p{L}\p{N}][\p{L}\p{M}\p{N}\p{Cf}'’-]{0,40}`;
/** Three words in a row, or as much in a script that has no spaces. */
const SENTENCE = new RegExp(
  String.raw`(?<![\p{L}\p{N}])${WORD}(?:[*_\x60.,;:!?]{0,3}[^\S\n]{1,9}[*_\x60]{0,2}${WORD}){2}|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]{4}`,
  "u",
);
/** A heading, or the end of a wrapped sentence. */
const ONLY_WORDS = /^[\p{L}\p{M}\s#*>.,!?'’-]*(:\s*)?$/u;
/** A setting or a statement, in any of the usual languages. "Note:" starts a sentence. */
const SYNTAX =
  /^[\s-]*(?![A-Z][a-z]+:)\w[\w.-]*\s*[:=]|^[\s-]*["'{]|["']\s{0,9}:\s{0,9}["'[{\d]|[=(]\s{0,9}["'[{]/;
/** What lies between quotes and the marks of a comment. An apostrophe in a word is no quote. */
const PIECE = /(?:[^"'#/]|(?<=\p{L})'(?=\p{L})|(?<=\S)[#/]|\/(?!\/)){1,10000}|./gu;

const isProse = (text: string): boolean =>
  SENTENCE.test(text) || base64(text).some((decoded) => SENTENCE.test(decoded.text));

function proseInLine(line: string): string {
  if (!SYNTAX.test(line)) return isProse(line) || ONLY_WORDS.test(line) ? line : "";
  return line.replace(PIECE, (piece) => (isProse(piece) ? piece : " ".repeat(piece.length)));
}

/** The sentences of a text, with credentials blotted. Each line is judged by its form, whatever the file is called. */
function proseOf(text: string): Mapped {
  // Until the blanks are taken out, each character keeps its place.
  const kept = blotCredentials(text).replace(/.+/g, (line) => proseInLine(line).padEnd(line.length));
  return rewrite(kept, /\s{2,}/g, (blank) => (blank.includes("\n") ? "\n" : " "));
}

/** Gives a model only the prose of a file. What is withheld from it is checked offline. */
export async function proseOnly(model: Detector): Promise<Detector> {
  const offline = await createDetector({});
  return {
    async detect(text, channel: Channel = guessChannel(text)) {
      const prose = proseOf(text);
      const read = /\p{L}/u.test(prose.text) ? (await model.detect(prose.text, channel)).evidences : [];
      const withheld = (await strongEvidence(text, channel, offline)).filter(
        ({ span }) => !prose.text.includes(text.slice(span.start, span.end)),
      );
      return toDetection([
        ...read.map((each) => ({ ...each, span: prose.toOriginal(each.span) })),
        ...withheld,
      ]);
    },
    close: () => model.close(),
  };
}
