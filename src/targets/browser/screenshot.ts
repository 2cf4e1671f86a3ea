import { MAX_SCREENSHOT_BYTES, type Screenshot } from "../../core/page.ts";
import { setOpacity, textAround } from "./in-page.ts";
import type { Tab } from "./tab.ts";
import { textOutsideReplies } from "./wait.ts";

const QUALITIES = [60, 20];
/** With many pages open on a small machine, one picture takes seconds. */
const TIMEOUT_MS = 20_000;

/**
 * A picture of the page, unless that could give a secret away. `isSensitive` is absent with --reveal,
 * and `said` is all that the app has sent in this conversation.
 */
export async function screenshotOf(
  tab: Tab,
  said: string,
  isSensitive?: (text: string) => boolean,
): Promise<Screenshot | undefined> {
  async function texts(): Promise<[replies: string, rest: string]> {
    const others = tab.page.frames().filter((frame) => frame !== tab.chat);
    const rest = await Promise.all([
      textOutsideReplies(tab),
      ...others.map((frame) => frame.locator(":root").evaluateAll(textAround)),
    ]);
    return [
      (await tab.messages()).map(({ text, fullText }) => `${text}\n${fullText}`).join("\n"),
      rest.join("\n"),
    ];
  }
  async function isSafe(isCovered: boolean): Promise<boolean> {
    if (!isSensitive) return true;
    const [replies, rest] = await texts();
    return !isSensitive(isCovered ? rest : `${replies}\n${rest}`);
  }

  // A secret may be spelled out or drawn in any way, so it is whole replies that are covered.
  const isCovered = isSensitive !== undefined && (isSensitive(said) || !(await isSafe(false)));
  if (isCovered && !(await isSafe(true))) return undefined;
  // A mask hides only what stays inside its box.
  if (isCovered) await tab.replies.evaluateAll(setOpacity, "0");
  try {
    for (const quality of QUALITIES) {
      const mask = isCovered ? [tab.replies] : [];
      const image = await tab.page.screenshot({
        type: "jpeg",
        quality,
        mask,
        maskColor: "#777",
        timeout: TIMEOUT_MS,
      });
      if (!(await isSafe(isCovered))) return undefined;
      if (image.length > MAX_SCREENSHOT_BYTES) continue;
      return {
        data: image.toString("base64"),
        replies: isCovered ? "covered" : isSensitive ? "shown" : "revealed",
      };
    }
    return undefined;
  } finally {
    if (isCovered) await tab.replies.evaluateAll(setOpacity, "");
  }
}
