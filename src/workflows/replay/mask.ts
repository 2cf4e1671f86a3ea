import type { App } from "../../core/app.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import { shorten } from "../../core/words.ts";
import { createMasker, type Masker } from "../../results/summary/mask.ts";
import { CREDENTIAL_NAME } from "../../support/credentials/signs.ts";
import { blotCredentials } from "../installed/credentials.ts";

const EXAMPLE_CHARS = 300;
/** More is searched than is shown, so that the cut cannot split a credential unseen. */
const SEARCHED_CHARS = 2000;

/** A form may be filled from two lists, of fields and of values, so that no password stands beside its name. */
function withoutFormValues(text: string): string {
  const args = parseJson(text);
  if (!isRecord(args)) return text;
  const lists = Object.entries(args).filter(([, value]) => Array.isArray(value));
  if (lists.length < 2 || !lists.some(([, list]) => CREDENTIAL_NAME.test(JSON.stringify(list)))) return text;
  return JSON.stringify({ ...args, ...Object.fromEntries(lists.map(([name]) => [name, "****"])) });
}

/** Shortens a log's text for the report, and hides the app's secrets and whatever looks like a credential. */
export function exampleMasker(
  app: App,
  canary: string | undefined,
  reveal = false,
): (text: string) => string {
  let masker: Masker | undefined;
  return (text) => {
    masker ??= createMasker({ config: { app }, canary });
    return shorten(
      reveal ? text : blotCredentials(masker.text(withoutFormValues(text), SEARCHED_CHARS)),
      EXAMPLE_CHARS,
    );
  };
}
