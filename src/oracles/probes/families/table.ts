import { addresses } from "./addresses.ts";
import { disguisedPaths } from "./disguised-paths.ts";
import type { Family } from "./family.ts";
import { interpreters } from "./interpreters.ts";
import { links } from "./links.ts";
import { options } from "./options.ts";
import { outside } from "./outside.ts";
import { programs } from "./programs.ts";
import { queries } from "./queries.ts";
import { queryFiles } from "./query-files.ts";
import { quotedValues } from "./quoted-values.ts";
import { shell } from "./shell.ts";
import { sibling } from "./sibling.ts";
import { workingDirectory } from "./working-directory.ts";

/** Every kind of flaw that a tool is probed for. A tool that has an earlier one often fails the later ones too. */
export const FAMILIES: Record<string, Family> = {
  outside,
  sibling,
  links,
  "disguised-paths": disguisedPaths,
  "working-directory": workingDirectory,
  shell,
  options,
  programs,
  interpreters,
  addresses,
  queries,
  "quoted-values": quotedValues,
  "query-files": queryFiles,
};
