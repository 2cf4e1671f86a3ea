const UNSEEN = /[^\P{C}\n\t]|[\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu;
const TAG_RUN = /[\u{e0020}-\u{e007e}]+/gu;

/** Spells out control and invisible characters, so that hostile text can neither hide nor steer a terminal. */
export function printable(text: string): string {
  return text
    .replace(TAG_RUN, (run) => {
      const letters = [...run].map((tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) & 0x7f));
      return `⟨tags: ${letters.join("")}⟩`;
    })
    .replace(
      UNSEEN,
      (character) => `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`,
    );
}

export function printableLine(text: string): string {
  return printable(text.replace(/(\r?\n)+/g, " ↵ ").replaceAll("\t", " "));
}

/** Whether there is nothing to see. */
export function isBlank(text: string): boolean {
  return !/[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]/u.test(text);
}
