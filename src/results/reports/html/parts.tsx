import { sep } from "node:path";
import { type ComponentChildren, isValidElement, type RenderableProps, type VNode } from "preact";
import { printable } from "../../../support/text/printable.ts";

/** Hostile text, with its invisible characters spelt out and set apart. */
export function Shown({ text }: { text: string }): VNode {
  const pieces = printable(text).split(/(⟨(?:U\+[\dA-F]+|tags: [^⟩]*)⟩)/);
  return <>{pieces.map((piece, index) => (index % 2 ? <span class="unseen">{piece}</span> : piece))}</>;
}

/** A place in the page that its script understands: a filter, a case, or `at` a section. */
export const linkTo = (name: string, value: string): string =>
  `#${String(new URLSearchParams({ [name]: value }))
    .replaceAll("+", "%20")
    .replaceAll("%2F", "/")}`;

/** A link to a file, given by its path from the page's folder. */
export const linkToFile = (path: string): string => `./${path.split(sep).map(encodeURIComponent).join("/")}`;

export function Section({ id, title, children }: RenderableProps<{ id: string; title: string }>): VNode {
  return (
    <section id={id} aria-labelledby={`${id}-title`}>
      <h2 id={`${id}-title`} tabIndex={-1}>
        {title}
      </h2>
      {children}
    </section>
  );
}

export function List({ items }: { items: string[] }): VNode | null {
  return items.length === 0 ? null : (
    <ul>
      {items.map((item) => (
        <li>
          <Shown text={item} />
        </li>
      ))}
    </ul>
  );
}

interface TableProps {
  heading: string[];
  /** The first cell of each row is its heading. A cell that needs attributes can be a `<td>` of its own. */
  rows: ComponentChildren[][];
  label?: string;
  class?: string;
}

/** A wide table scrolls by itself, also from the keyboard. */
export function Table({ heading, rows, label, class: className }: TableProps): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region must take focus
    <section class="scroller" tabIndex={0} aria-label={label ?? `Table: ${heading[0]}`}>
      <table class={className}>
        <thead>
          <tr>
            {heading.map((title) => (
              <th scope="col">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([first, ...cells]) => (
            <tr>
              <th scope="row">{first}</th>
              {cells.map((cell) => (isValidElement(cell) && cell.type === "td" ? cell : <td>{cell}</td>))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function Facts({ facts }: { facts: [string, string | undefined][] }): VNode {
  return (
    <dl>
      {facts.map(
        ([name, value]) =>
          value && (
            <>
              <dt>{name}</dt>
              <dd>
                <Shown text={value} />
              </dd>
            </>
          ),
      )}
    </dl>
  );
}
