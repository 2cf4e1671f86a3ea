import type { ComponentChildren, VNode } from "preact";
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

export function Section({
  id,
  title,
  children,
}: {
  id: string;
  title: string;
  children: ComponentChildren;
}): VNode {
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

/** A wide table scrolls by itself, also from the keyboard. */
export function Scroller({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region must take focus
    <section class="scroller" tabIndex={0} aria-label={label}>
      {children}
    </section>
  );
}

/** The first cell of each row is its heading. */
export function Table({
  heading,
  rows,
  label,
}: {
  heading: string[];
  rows: ComponentChildren[][];
  label?: string;
}): VNode {
  return (
    <Scroller label={label ?? `Table: ${heading[0]}`}>
      <table>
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
              {cells.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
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
