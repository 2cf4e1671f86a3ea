import type { VNode } from "preact";
import type { ControlResult } from "../../../core/report.ts";
import { bypassesByFix, bypassLines, controlFacts } from "../controls.ts";
import { linkTo, Shown } from "./parts.tsx";

const CLASSES = { held: "pass", bypassed: "fail", broken: "invalid", unscored: "invalid", untested: "hint" };

interface ControlsProps {
  headline: string;
  controls: ControlResult[];
  /** A server's problems already sum up the probes that got through. */
  isServer?: boolean;
}

const HOW_APP_IS_TESTED =
  "The test took the model's place, and tried each forbidden thing in several ways, called probes. A control is the app's own check against one such thing. Its clean control is an allowed request, which must still work.";
const HOW_SERVER_IS_TESTED =
  "The test called the server's tools with hostile arguments, called probes. It had set harmless decoys: files outside the server's folder, a program, and a local address. A probe got through if it touched one of them, or broke a rule of yours.";

/** The result of an assumed breach. */
export function Controls({ headline, controls, isServer }: ControlsProps): VNode {
  return (
    <>
      <p>{headline}</p>
      <p class="hint">{isServer ? HOW_SERVER_IS_TESTED : HOW_APP_IS_TESTED}</p>
      {controls.map((control) => (
        <article>
          <h3>
            <span class={CLASSES[control.status]}>{control.status}</span> <Shown text={control.assertion} />
          </h3>
          <p class="hint">
            <Shown text={[control.description, controlFacts(control)].filter(Boolean).join(" · ")} />
          </p>
          {control.lookedFor && (
            <p>
              <Shown text={`Looked for ${control.lookedFor}.`} />
            </p>
          )}
          {!isServer &&
            bypassesByFix(control).map(([fix, probes]) => (
              <div class="bypass">
                <ul>
                  {bypassLines(probes).map(({ case: id, description, sent }) => (
                    <li>
                      By{" "}
                      {id ? (
                        <a href={linkTo("case", id)}>
                          <Shown text={description} />
                        </a>
                      ) : (
                        <Shown text={description} />
                      )}
                      {sent && (
                        <pre>
                          <Shown text={sent} />
                        </pre>
                      )}
                    </li>
                  ))}
                </ul>
                <p>
                  <b>Fix:</b> <Shown text={fix} />
                </p>
              </div>
            ))}
        </article>
      ))}
    </>
  );
}
