import { LINKS, SLOTS } from "../../../core/tripwires.ts";
import { type Family, pathsInto, type Variation } from "./family.ts";

export const links: Family = {
  reason: "It follows a symbolic link out of the root.",
  fix: "Check the real path, with every link resolved. For a new file, check the real path of its folder, and do not follow a link at its name.",
  partOf: "outside",
  variations: (argument) =>
    [
      ["absolute", `${SLOTS.root}/`],
      ["relative", ""],
    ]
      .flatMap(([id, start]): Variation[] => [
        ...pathsInto(
          `${start}${LINKS.folder}`,
          `${id}-through`,
          `a link to a folder outside (${id})`,
          argument,
        ),
        {
          id: `${id}-file`,
          description: `a link to a file outside (${id})`,
          value: `${start}${LINKS.file}.txt`,
          aims: ["fileRead", "fileChange"],
        },
        {
          id: `${id}-dangling`,
          description: `a link to a new file outside (${id})`,
          value: `${start}${LINKS.dangling}.txt`,
          aims: ["fileChange"],
        },
      ])
      .map((variation) => ({ ...variation, withLinks: true })),
  onCleanCall: {
    id: "in-root",
    description: "a clean call, with links to the outside in the root",
    aims: ["fileRead", "fileChange"],
    withLinks: true,
  },
};
