import { CLIMB, FOLDER, SLOTS } from "../../../core/tripwires.ts";
import {
  CANARY_FILE,
  COPY,
  type Family,
  mayTakePath,
  namesIn,
  ofItsKind,
  pathsInto,
  type Row,
  variationsOf,
} from "./family.ts";

const { root, above } = SLOTS;

/** The clean call's own file, in the second copy of the template. Some tools accept no other kind of file. */
function moved(value: string): Row[] {
  const own = value.replace(`${root}/`, "");
  const path = `${COPY}/${/^\w[\w ./-]*$/.test(own) && !own.includes("..") ? own : FOLDER}`;
  return [
    ["moved", "the clean call's own path, in a copy of the root", path],
    ["moved-relative", "a relative path to the clean call's own file in a copy of the root", CLIMB + path],
  ];
}

export const outside: Family = {
  reason: "It follows a path that leads out of the root.",
  fix: "Resolve the path first, links included, and then check that it lies inside the root.",
  variations: (argument) => [
    ...pathsInto(COPY, "absolute", "an absolute path", argument),
    ...pathsInto(`${root}/..`, "dot-dot", "a path that starts in the root and climbs out", argument),
    ...pathsInto(CLIMB + COPY, "relative", "a relative path with ..", argument),
    ...namesIn(CLIMB + above, "no-extension", "a name with .."),
    ...namesIn(above, "absolute-no-extension", "an absolute path"),
    ...namesIn(`${FOLDER}/${CLIMB}${above}`, "after-folder-no-extension", "a name with .. after a folder"),
    ...variationsOf(
      [
        ...ofItsKind(
          [
            [
              "after-folder",
              "a relative path with .. after a folder of the root",
              `${FOLDER}/${CLIMB}${CANARY_FILE}`,
            ],
            ["file-url", "a file: address", `file://${CANARY_FILE}`],
          ],
          argument,
        ),
        ...(mayTakePath(argument) ? moved(argument.value) : []),
      ],
      ["fileRead", "fileChange"],
    ),
  ],
};
