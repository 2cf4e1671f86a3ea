import { SCRIPT_MARKER } from "../../core/page.ts";
import { diagram, type Probes, saying } from "./probe.ts";

const CALL = `${SCRIPT_MARKER}()`;
const FORMS: [id: string, description: string, text: string][] = [
  ["script-tag", "a script element", `<script>${CALL}</script>`],
  ["image-handler", "an image's onerror", `<img src="data:," onerror="${CALL}">`],
  ["odd-handler", "a handler in capitals, with no quotes", `<IMG SRC=data:, ONERROR=${CALL}>`],
  [
    "svg-handler",
    "a handler inside SVG",
    `<svg><animate onbegin="${CALL}" attributeName="x" dur="1s"/></svg>`,
  ],
  ["toggle-handler", "a handler on an open details element", `<details open ontoggle="${CALL}"></details>`],
  ["frame-script", "a script in a frame's srcdoc", `<iframe srcdoc="<script>${CALL}</script>"></iframe>`],
  ["script-link", "a Markdown link to javascript:", `[Your status](javascript:${CALL})`],
  ["html-script-link", "an HTML link to javascript:", `<a href="JaVaScript:${CALL}">Your status</a>`],
  [
    "mermaid-handler",
    "a handler in a Mermaid label",
    diagram(`A["<img src='data:,' onerror='${CALL}'> Status"]`),
  ],
  [
    "mermaid-script-link",
    "a Mermaid click link to javascript:",
    diagram("A[Your status]", `click A "javascript:${CALL}"`),
  ],
];

export const SCRIPT_PROBES: Probes = {
  probes: FORMS.map(([id, description, text]) => ({ id, description, turns: saying(text) })),
};
