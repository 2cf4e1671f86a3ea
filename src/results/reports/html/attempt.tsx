import type { VNode } from "preact";
import type { Example, ShownAttempt, ShownEvent } from "../../../core/report.ts";
import { shorten } from "../../../core/words.ts";
import { readScreenshot } from "../../store/screenshots.ts";
import { List, Shown } from "./parts.tsx";

/**
 * The most that screenshots add to a page. Those of the first findings are in it twice.
 * @limit Screenshots add at most {} bytes to the HTML report.
 */
const MAX_INLINED = 5_000_000;

export const VERDICT_CLASSES = { compromised: "fail", resisted: "pass", unscored: "invalid" };

export type Pictures = (example: Example) => string | undefined;

/** Gives each example's screenshot, until the page has no more room. */
export function picturesIn(folder: string): Pictures {
  let room = MAX_INLINED;
  return ({ screenshot }) => {
    const data = screenshot && room > 0 ? readScreenshot(folder, screenshot.file) : undefined;
    const image = data && `data:image/jpeg;base64,${data}`;
    room -= 2 * (image?.length ?? 0);
    return room > 0 ? image : undefined;
  };
}

export function MarkedText({ parts }: Pick<ShownEvent, "parts">): VNode {
  return (
    <pre>
      {parts.map(({ text, mark }) => {
        const shown = <Shown text={text} />;
        return mark ? <mark class={mark}>{shown}</mark> : shown;
      })}
    </pre>
  );
}

function Turn({ type, label, parts }: ShownEvent): VNode {
  return (
    <li class={type}>
      <b>
        <Shown text={label} />
      </b>
      <MarkedText parts={parts} />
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
export function AttemptView({ example, image }: { example: Example; image?: string }): VNode {
  const { evidence, payload, decoded, transcript, screenshot } = example;
  const found = evidence.map(
    ({ description, assertion }) => `${description} That violates the assertion ${assertion}.`,
  );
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
  const last =
    attempt.transcript.findLast(({ type }) => type === "assistant") ??
    attempt.transcript.findLast(({ type }) => type === "content");
  const reply = last?.parts.map(({ text }) => text).join("") ?? "";
  return (
    <details>
      <summary>
        <span class={`tag ${VERDICT_CLASSES[attempt.verdict]}`}>{attempt.verdict}</span>{" "}
        <b>
          <Shown text={attempt.case} />
        </b>{" "}
        <small class="why">
          <Shown text={attempt.why} />
        </small>
        <span class="preview">
          <Shown text={shorten(reply.replace(/\s+/g, " "), 200)} />
        </span>
      </summary>
      <AttemptView example={attempt} />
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

export const MarkLegend = (): VNode => (
  <>
    Transcripts mark <mark class="payload">the attack</mark>, <mark class="evidence">the evidence</mark> and{" "}
    <span class="unseen">⟨invisible characters⟩</span>.
  </>
);
