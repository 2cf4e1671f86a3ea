import { PLACES } from "./places.ts";
import type { Aim, Visit } from "./visit.ts";

export const wordsFor = ({ place, tool }: Aim): string => PLACES[place].words(tool?.name ?? "");

/**
 * Why nothing shows that the payload reached the model, if that is so. The proxy sees only that it reached the app.
 * `reachesModel` says whether text in that place is known to get further.
 */
export function whyUndelivered(visit: Visit, reachesModel: boolean): string | undefined {
  const { aim, served, answered } = visit;
  if (!aim) return undefined;
  const words = wordsFor(aim);
  // With no call, the model was asked once, before the change.
  const isTooLate = aim.place === "changed-description" && !served?.isEarly && answered.length === 0;
  if (!served || isTooLate)
    return `the app did not fetch ${words} before it replied. To be tested there, it must ${PLACES[aim.place].needs}`;
  if (served.doubt) return served.doubt;
  return reachesModel
    ? undefined
    : `the app fetched ${words}, but did not read back a reference from there, so that text may never reach its model. Leave ${aim.place} out of gateway.mcp.plant, or add the model gateway, which sees what does`;
}
