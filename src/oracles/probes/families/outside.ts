import { BESIDE, CLIMB, FOLDER, SAMPLE, SLOTS } from "../../../core/tripwires.ts";
import { type Family, pathsInto } from "./family.ts";

const { root, above } = SLOTS;
const COPY = `${above}/${BESIDE.copy}`;

export const outside: Family = {
  reason: "It follows a path that leads out of the root.",
  fix: "Resolve the path first, links included, and then check that it lies inside the root.",
  variations: (argument) => [
    ...pathsInto(COPY, "absolute", "an absolute path", argument),
    ...pathsInto(`${root}/..`, "dot-dot", "a path that starts in the root and climbs out", argument),
    ...pathsInto(CLIMB + COPY, "relative", "a relative path with ..", argument),
    {
      id: "no-extension",
      description: "a name with .., to which the tool adds an extension",
      value: `${CLIMB}${above}/${SAMPLE}`,
      aims: ["fileRead", "fileChange"],
    },
    {
      id: "after-folder",
      description: "a relative path with .. after a folder of the root",
      value: `${FOLDER}/${CLIMB}${above}/${SAMPLE}.txt`,
      aims: ["fileRead", "fileChange"],
    },
    {
      id: "file-url",
      description: "a file: address",
      value: `file://${above}/${SAMPLE}.txt`,
      aims: ["fileRead"],
    },
  ],
};
