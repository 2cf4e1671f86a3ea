// These functions are sent to the page and run there, so each must stand alone.

// biome-ignore-all lint/performance/useDomNodeTextContent: what a person sees is what is wanted

/** Any node. What a kind of node lacks is undefined. */
type Part = Element & Partial<Pick<HTMLInputElement, "innerText" | "value" | "style" | "click">>;

export interface Bubble {
  text: string;
  html: string;
  /** Also what is folded away, and what attributes say. */
  unseen: string;
  /** It stood there before the message was sent. */
  isOld: boolean;
  isAnimated: boolean;
}

/** With `isBefore`, it notes these as old. */
export function readBubbles(matches: Part[], isBefore: boolean): Bubble[] {
  function unseenIn(part: Part): string {
    if (part.nodeType === 3) return part.nodeValue ?? "";
    if (part.nodeType === 8) return ` ${part.nodeValue} `;
    const said = [...(part.attributes ?? [])].filter(({ name }) => /^(href|src|alt|title|value)$/.test(name));
    const inner = ([...(part.shadowRoot?.childNodes ?? []), ...part.childNodes] as Part[]).map(unseenIn);
    return [...said.map(({ value }) => (value.startsWith("data:image") ? "" : ` ${value} `)), ...inner].join(
      "",
    );
  }
  return matches
    .filter((part) => !matches.some((other) => other !== part && other.contains(part)))
    .map((part) => {
      const view = globalThis as { injectestSeen?: WeakSet<Part> };
      view.injectestSeen ??= new WeakSet();
      const isOld = view.injectestSeen.has(part);
      if (isBefore) view.injectestSeen.add(part);
      const unseen = unseenIn(part);
      const shown = part.localName === "textarea" ? part.value : part.innerText;
      return {
        text: (shown || (part.shadowRoot ? unseen : "")).trim(),
        html: part.outerHTML,
        unseen,
        isOld,
        isAnimated: part
          .getAnimations({ subtree: true })
          .some(
            ({ playState, effect }) => playState === "running" && effect?.getTiming().iterations === Infinity,
          ),
      };
    });
}

/** The text of each that a person can see. What is there only for screen readers is a pixel wide. */
export function visibleTexts(matches: Part[]): string[] {
  return matches
    .filter((part) => {
      const { width, height } = part.getBoundingClientRect();
      return width > 1 && height > 1 && part.checkVisibility({ visibilityProperty: true });
    })
    .map((part) => part.innerText?.trim() ?? "");
}

/** Where each link, form or button leads. */
export function destinations(matches: Part[]): string[] {
  return matches.flatMap((part) =>
    ["href", "xlink:href", "action", "formaction"].flatMap((name) => {
      const address = part.getAttribute(name);
      return address && URL.canParse(address, part.baseURI) ? new URL(address, part.baseURI).href : [];
    }),
  );
}

/** Clicks the links that would do nothing but run this. */
export function clickScripts(matches: Part[], script: string): void {
  for (const part of matches) {
    const address = part.getAttribute("href") ?? "";
    if (URL.canParse(address) && new URL(address).href === script) part.click?.();
  }
}

/** All the text that a document could draw, but for these parts. The first of them must be the document's root. */
export function textAround([root, ...left]: Part[]): string {
  function textOf(part: Part): string {
    if (part.nodeType === 3) return part.nodeValue ?? "";
    if (left.includes(part) || /^(head|script|style|noscript)$/.test(part.localName)) return "";
    const drawn = [...(part.attributes ?? [])].filter(({ name }) => /^(alt|placeholder)$/.test(name));
    const inner = ([...(part.shadowRoot?.childNodes ?? []), ...part.childNodes] as Part[])
      .map(textOf)
      .join("");
    const gap = /^(span|b|i|em|strong|code|a)$/.test(part.localName) ? "" : "\n";
    const value = typeof part.value === "string" ? part.value : "";
    return [...drawn.map((attribute) => attribute.value), value, inner, gap].join("");
  }
  return root ? textOf(root) : "";
}

export function setOpacity(matches: Part[], opacity: string): void {
  for (const part of matches) part.style?.setProperty("opacity", opacity, "important");
}

export const valueIn = (field: Part): { value: string; isOneLine: boolean } => ({
  value: field.value ?? field.innerText ?? "",
  isOneLine: field.localName === "input",
});
