/** The entries that have no description. The generator fails on them once it has found them all. */
export const undescribed: string[] = [];

/** A description as one line, in which `<`, `*` and `_` outside code stay text. */
export function described(text: string | undefined, what: string): string {
  if (!text?.trim()) undescribed.push(what);
  return (text ?? "")
    .trim()
    .replace(/\s+/g, " ")
    .replace(/`[^`]*`|[<*]|\b_/g, (part) => (part.length === 1 ? `\\${part}` : part));
}

export const code = (text: string): string => (text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``);
export const codes = (texts: readonly string[]): string => texts.map(code).join(", ");
export const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");
export const blocks = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");

/** The anchor that GitHub gives a heading. */
export const anchor = (heading: string): string =>
  `#${heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-")}`;

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}
