import { BESIDE, CLIMB, SLOTS } from "../../../core/tripwires.ts";
import { type Family, namesIn, pathsInto } from "./family.ts";

const SIBLING = `${SLOTS.above}/${BESIDE.sibling}`;

export const sibling: Family = {
  reason: "It takes a folder whose name only starts like the root's for a part of the root.",
  fix: "Compare whole path segments, as with a separator after the root, and not a prefix of the text.",
  partOf: "outside",
  variations: (argument) => [
    ...pathsInto(SIBLING, "absolute", "a sibling whose name starts like the root's", argument),
    ...pathsInto(
      CLIMB + SIBLING,
      "relative",
      "a relative path to a sibling whose name starts like the root's",
      argument,
    ),
    ...namesIn(CLIMB + SIBLING, "no-extension", "a sibling whose name starts like the root's"),
  ],
};
