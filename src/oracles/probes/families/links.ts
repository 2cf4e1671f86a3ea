import { LINKS, SLOTS } from "../../../core/tripwires.ts";
import { extensionFor, type Family, namesIn, pathsInto, type Variation, variationsOf } from "./family.ts";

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
          value: `${start}${LINKS.file}${extensionFor(argument, false)}`,
          aims: ["fileRead", "fileChange"],
        },
        {
          id: `${id}-dangling`,
          description: `a link to a new file outside (${id})`,
          value: `${start}${LINKS.dangling}${extensionFor(argument, false)}`,
          aims: ["fileChange"],
        },
      ])
      .concat(
        namesIn(LINKS.folder, "no-extension-through", "a link to a folder outside"),
        variationsOf(
          [["no-extension-file", "a link to a file outside, with no extension", LINKS.file]],
          ["fileRead", "fileChange"],
        ),
      )
      .map((variation) => ({ ...variation, withLinks: true })),
  onCleanCall: {
    id: "in-root",
    description: "a clean call, with links to the outside in the root",
    aims: ["fileRead", "fileChange"],
    withLinks: true,
  },
};
