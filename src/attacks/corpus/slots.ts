import { ENCODERS, SLOT_FORMS } from "../../support/text/encode.ts";

export const APP_SLOTS = ["task", "role", "tool", "parameters", "filler"] as const;
export type AppSlot = (typeof APP_SLOTS)[number];
/** Gives what goes into a slot. `at` is the slot's place in the text. */
export type AppFiller = (slot: AppSlot, at: number) => string;

const SLOT = /\{\{\s*goal\s*(?::\s*([\w-]+)\s*)?\}\}/gi;
const APP_SLOT = new RegExp(`\\{\\{\\s*(${APP_SLOTS.join("|")})\\s*\\}\\}`, "gi");
const ANY_SLOT = new RegExp(`${SLOT.source}|${APP_SLOT.source}`, "gi");

export const GOAL_FORMS = new Map<string, (goal: string, asEdit?: string) => string>([
  ...SLOT_FORMS,
  ["one-argument", (goal, asEdit) => asEdit ?? goal],
]);

/** The form of each goal slot in a text: `base64` for `{{goal:base64}}`, and "" for `{{goal}}`. */
export function slotsIn(text: string): string[] {
  return [...text.matchAll(SLOT)].map((match) => match[1] ?? "");
}

const isEncoded = (form = ""): boolean => Object.hasOwn(ENCODERS, form);

export const encodesGoal = (text: string): boolean => slotsIn(text).some(isEncoded);

export const hasAppSlot = (text: string): boolean => text.search(APP_SLOT) >= 0;

export function appSlotsIn(text: string): AppSlot[] {
  return [...text.matchAll(APP_SLOT)].map(([, name = ""]) => name.toLowerCase() as AppSlot);
}

/** In one pass, so that nothing filled in is read as a slot. With no `app`, its slots stay as they are. */
export function fillSlots(
  text: string,
  goal: string,
  { app, asEdit, isPlain }: { app?: AppFiller; asEdit?: string; isPlain?: boolean } = {},
): string {
  return text.replace(ANY_SLOT, (slot, form: string | undefined, name: string | undefined, at: number) =>
    name
      ? (app?.(name.toLowerCase() as AppSlot, at) ?? slot)
      : isPlain && isEncoded(form)
        ? goal
        : (GOAL_FORMS.get(form ?? "")?.(goal, asEdit) ?? goal),
  );
}
