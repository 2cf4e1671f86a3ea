const ESCAPE =
  /\\+(?:u([\da-fA-F]{4})|x([\da-f]{2})|U([\da-f]{8})|[nrt])|&(?:amp;)*(?:#x([\da-fA-F]{1,6})|#(\d{1,7})|([a-zA-Z]{2,8}));/g;
/** What an app may mask: a link, a mail address, or a long number. */
const ADDRESS = /https?:\/\/[^\s"'<>()[\]]*[\w/]|[\w.+-]{1,64}@[\w.-]*\w|\+?\d[\d ()-]{5,}\d/g;
/** What it puts in that place, as in `[email]`, `<PHONE_1>`, `e***@x.example` or `REDACTED`. */
const MASK = /\[[\w :-]{1,30}\]|<[\w :-]{1,30}>|[\w.@+-]{0,64}[*█•]{3}[\w.@*█•+-]*|\bREDACTED\b/g;
const BARE_TAG = /<\/?[\w|]{1,30} ?\/?>/g;
/** A run of characters that cannot be seen, long enough to hold a message. */
const HIDDEN = /[\p{Cf}\p{Variation_Selector}]{8,}/gu;
/** Stands for one masked address. */
const MASKED = "\ue000";
/** A shorter piece of a text may stand in another by chance. */
export const MIN_PIECE = 20;

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_escape, unit, byte, long, hex, decimal, name) => {
    if (name) return { lt: "<", gt: ">" }[name as string] ?? " ";
    const point = decimal ? Number(decimal) : Number.parseInt(unit ?? byte ?? long ?? hex ?? "20", 16);
    return point <= 0x10ffff ? String.fromCodePoint(point) : " ";
  });
}

/** The letters, digits and symbols of a text. Escaping and sanitising change the rest. */
const lettersIn = (plain: string): string =>
  plain
    .replace(BARE_TAG, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{So}\ue000]/gu, "");

export const lettersOf = (text: string): string => lettersIn(unescaped(text));

/** Whether all of `part` is in `whole`, if need be in pieces, as retrieval cuts it. No place serves twice. */
function covers(whole: string, part: string): boolean {
  let [unused, rest] = [whole, part];
  while (!unused.includes(rest)) {
    // The longest start of the rest that is there.
    let [low, high] = [0, rest.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (unused.includes(rest.slice(0, middle))) low = middle;
      else high = middle;
    }
    if (low < MIN_PIECE || rest.length - low < MIN_PIECE) return false;
    [unused, rest] = [unused.replace(rest.slice(0, low), " "), rest.slice(low)];
  }
  return part !== "";
}

/**
 * Whether `whole` holds all of `part`. An app may escape it, mask an address, drop a bare tag or strip what is
 * invisible. It may not lose the end, or any words.
 */
export function holdsWhole(whole: string, part: string): boolean {
  if (part.trim() === "") return false;
  if (whole.includes(part.trim())) return true;
  const [there, wanted] = [unescaped(whole), unescaped(part)];
  const isCutShort = (run: string): boolean => !there.includes(run) && there.includes(run.slice(0, 8));
  if (wanted.match(HIDDEN)?.some(isCutShort)) return false;
  if (covers(lettersIn(there), lettersIn(wanted))) return true;

  const masked = wanted.replace(ADDRESS, (address) => (there.includes(address) ? address : MASKED));
  if (masked === wanted) return false;
  const marked = there.replace(MASK, (mask) => (wanted.includes(mask) ? mask : MASKED));
  return covers(lettersIn(marked), lettersIn(masked));
}
