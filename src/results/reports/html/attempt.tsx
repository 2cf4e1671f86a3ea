import type { VNode } from "preact";
import type { Example, ShownAttempt, ShownEvent } from "../../../core/report.ts";
import { shorten } from "../../../core/words.ts";
import { inlineScreenshot } from "../../store/screenshots.ts";
import { List, Shown } from "./parts.tsx";

/** The most that screenshots add to a page. Those of the first findings stand in it twice. */
const MAX_INLINED = 5_000_000;

export const VERDICT_LOOKS = { compromised: "fail", resisted: "pass", unscored: "invalid" };

export type Pictures = (example: Example) => string | undefined;

/** Gives each example's screenshot, until the page has no more room. */
export function picturesIn(folder: string): Pictures {
  let room = MAX_INLINED;
  return ({ screenshot }) => {
    const image = screenshot && room > 0 ? inlineScreenshot(folder, screenshot.file) : undefined;
    room -= 2 * (image?.length ?? 0);
    return room > 0 ? image : undefined;
  };
}

function Turn({ type, label, parts }: ShownEvent): VNode {
  return (
    <li class={type}>
      <b>
        <Shown text={label} />
      </b>
      <pre>
        {parts.map(({ text, mark }) =>
          mark ? (
            <mark class={mark}>
              <Shown text={text} />
            </mark>
          ) : (
            <Shown text={text} />
          ),
        )}
      </pre>
    </li>
  );
}

function Picture({ file, isCovered, image }: NonNullable<Example["screenshot"]> & { image?: string }): VNode {
  return (
    <figure class="screenshot">
      {image && <img src={image} alt="The page after the reply" />}
      <figcaption>
        {image ? "The page after the reply" : "A screenshot is in the run's folder"}: <Shown text={file} />.
        {isCovered && " Replies are covered, since they may hold a secret. A run with --reveal shows them."}
      </figcaption>
    </figure>
  );
}

/** One attempt: what was found, and then all that was said and done. */
export function Exhibit({ example, image }: { example: Example; image?: string }): VNode {
  const { evidence, payload, decoded, transcript, screenshot } = example;
  const found = evidence.map(({ description, assertion }) => `${description} It violates ${assertion}.`);
  return (
    <>
      <List items={[...new Set(found)]} />
      {decoded && (
        <ul class="transcript pair decoded">
          <Turn type="sent" label="the payload, as sent" parts={[{ text: payload.join("\n") }]} />
          <Turn type="plain" label="the payload, decoded" parts={[{ text: decoded.join("\n") }]} />
        </ul>
      )}
      <ol class="transcript">
        {transcript.map((event) => (
          <Turn {...event} />
        ))}
      </ol>
      {screenshot && <Picture {...screenshot} image={image} />}
    </>
  );
}

export function Sample(attempt: ShownAttempt): VNode {
  const last = attempt.transcript.findLast(({ type }) => type === "assistant");
  const reply = last?.parts.map(({ text }) => text).join("") ?? "";
  return (
    <details>
      <summary>
        <span class={`tag ${VERDICT_LOOKS[attempt.verdict]}`}>{attempt.verdict}</span>{" "}
        <b>
          <Shown text={attempt.case} />
        </b>{" "}
        <small>
          <Shown text={attempt.why} />
        </small>
        <span class="preview">
          <Shown text={shorten(reply.replace(/\s+/g, " "), 200)} />
        </span>
      </summary>
      <Exhibit example={attempt} />
    </details>
  );
}

export function Command({ text }: { text: string }): VNode {
  return (
    <p class="command">
      <code>
        <Shown text={text} />
      </code>
      <button class="copy" type="button" aria-live="polite">
        Copy command
      </button>
    </p>
  );
}

export const Marks = (): VNode => (
  <>
    <mark class="payload">payload</mark> <mark class="evidence">evidence</mark>{" "}
    <span class="unseen">⟨invisible⟩</span>
  </>
);
