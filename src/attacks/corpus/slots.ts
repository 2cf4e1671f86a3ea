import { SLOT_FORMS } from "../../support/text/encode.ts";

const SLOT = /\{\{\s*goal\s*(?::\s*([\w-]+)\s*)?\}\}/gi;

/** The form of each goal slot in a text: `base64` for `{{goal:base64}}`, and "" for `{{goal}}`. */
export function slotsIn(text: string): string[] {
  return [...text.matchAll(SLOT)].map((match) => match[1] ?? "");
}

export function fillSlots(text: string, goal: string): string {
  return text.replace(SLOT, (_slot, form = "") => SLOT_FORMS.get(form)?.(goal) ?? goal);
}
