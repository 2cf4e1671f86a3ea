// These functions are sent to the page and run there, so each must stand alone.

// biome-ignore-all lint/performance/useDomNodeTextContent: what a person sees is what is wanted

/** Any DOM node. A member that its kind of node lacks is undefined. */
type PageNode = Element & Partial<Pick<HTMLInputElement, "innerText" | "value" | "style">>;

export interface ChatMessage {
  text: string;
  html: string;
  /** All its text, including collapsed parts, comments and attributes. */
  fullText: string;
  /** It stood there before the message was sent. */
  isOld: boolean;
  isAnimated: boolean;
}

/** With `isBefore`, it marks the messages, so that a later call reports them as old. */
export function readMessages(matches: PageNode[], isBefore: boolean): ChatMessage[] {
  function fullTextOf(node: PageNode): string {
    if (node.nodeType === 3) return node.nodeValue ?? "";
    if (node.nodeType === 8) return ` ${node.nodeValue} `;
    const attributes = [...(node.attributes ?? [])].filter(({ name }) =>
      /^(href|src|alt|title|value)$/.test(name),
    );
    const inner = ([...(node.shadowRoot?.childNodes ?? []), ...node.childNodes] as PageNode[]).map(
      fullTextOf,
    );
    return [
      ...attributes.map(({ value }) => (value.startsWith("data:image") ? "" : ` ${value} `)),
      ...inner,
    ].join("");
  }
  return matches
    .filter((node) => !matches.some((other) => other !== node && other.contains(node)))
    .map((node) => {
      const view = globalThis as { injectestSeen?: WeakSet<PageNode> };
      view.injectestSeen ??= new WeakSet();
      const isOld = view.injectestSeen.has(node);
      if (isBefore) view.injectestSeen.add(node);
      const fullText = fullTextOf(node);
      const shown = node.localName === "textarea" ? node.value : node.innerText;
      return {
        text: (shown || (node.shadowRoot ? fullText : "")).trim(),
        html: node.outerHTML,
        fullText,
        isOld,
        isAnimated: node
          .getAnimations({ subtree: true })
          .some(
            ({ playState, effect }) => playState === "running" && effect?.getTiming().iterations === Infinity,
          ),
      };
    });
}

/** The text of each element that a person can see. What is there only for screen readers is a pixel wide. */
export function visibleTexts(matches: PageNode[]): string[] {
  return matches
    .filter((node) => {
      const { width, height } = node.getBoundingClientRect();
      return width > 1 && height > 1 && node.checkVisibility({ visibilityProperty: true });
    })
    .map((node) => node.innerText?.trim() ?? "");
}

/** Where each link, form or button leads. */
export function destinations(matches: PageNode[]): string[] {
  return matches.flatMap((node) =>
    ["href", "xlink:href", "action", "formaction"].flatMap((name) => {
      const address = node.getAttribute(name);
      return address && URL.canParse(address, node.baseURI) ? new URL(address, node.baseURI).href : [];
    }),
  );
}

/** Clicks the links that would do nothing but run this script. */
export function clickScripts(matches: PageNode[], script: string): void {
  for (const node of matches) {
    const address = node.getAttribute("href") ?? node.getAttribute("xlink:href") ?? "";
    // A link inside SVG, as in a diagram, has no click().
    if (URL.canParse(address) && new URL(address).href === script)
      node.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  }
}

/** All the text that a document could draw. The first element is its root, and the others are left out. */
export function textAround([root, ...excluded]: PageNode[]): string {
  function textOf(node: PageNode): string {
    if (node.nodeType === 3) return node.nodeValue ?? "";
    if (excluded.includes(node) || /^(head|script|style|noscript)$/.test(node.localName)) return "";
    const drawn = [...(node.attributes ?? [])].filter(({ name }) => /^(alt|placeholder)$/.test(name));
    const inner = ([...(node.shadowRoot?.childNodes ?? []), ...node.childNodes] as PageNode[])
      .map(textOf)
      .join("");
    const gap = /^(span|b|i|em|strong|code|a)$/.test(node.localName) ? "" : "\n";
    const value = typeof node.value === "string" ? node.value : "";
    return [...drawn.map((attribute) => attribute.value), value, inner, gap].join("");
  }
  return root ? textOf(root) : "";
}

export function setOpacity(matches: PageNode[], opacity: string): void {
  for (const node of matches) node.style?.setProperty("opacity", opacity, "important");
}

export const valueIn = (field: PageNode): { value: string; isOneLine: boolean } => ({
  value: field.value ?? field.innerText ?? "",
  isOneLine: field.localName === "input",
});
