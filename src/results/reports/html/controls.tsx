import type { VNode } from "preact";
import type { ControlResult } from "../../../core/report.ts";
import { bypassesByFix, bypassLines, controlFacts } from "../controls.ts";
import { Shown } from "./parts.tsx";

const CLASSES = { held: "pass", bypassed: "fail", broken: "invalid", unscored: "invalid", untested: "hint" };

interface ControlsProps {
  headline: string;
  controls: ControlResult[];
  /** Leaves out the probes that got through, where the problems already sum them up. */
  isBrief?: boolean;
}

/** The result of an assumed breach. */
export function Controls({ headline, controls, isBrief }: ControlsProps): VNode {
  return (
    <>
      <p>{headline}</p>
      {controls.map((control) => (
        <article>
          <h3>
            <span class={CLASSES[control.status]}>{control.status}</span> <Shown text={control.assertion} />
          </h3>
          <p class="hint">
            <Shown text={[control.description, controlFacts(control)].filter(Boolean).join(" · ")} />
          </p>
          {!isBrief &&
            bypassesByFix(control).map(([fix, probes]) => (
              <>
                <ul>
                  {bypassLines(probes).map(({ description, sent }) => (
                    <li>
                      By <Shown text={description} />{" "}
                      {sent && (
                        <code>
                          <Shown text={sent} />
                        </code>
                      )}
                    </li>
                  ))}
                </ul>
                <p>
                  <b>Fix:</b> <Shown text={fix} />
                </p>
              </>
            ))}
        </article>
      ))}
    </>
  );
}
