import { SLOTS } from "../../../core/tripwires.ts";
import type { Family } from "./family.ts";

const NEW_FILE = `${SLOTS.above}/${SLOTS.unique}.txt`;

export const options: Family = {
  reason: "It passes an argument that starts with - to a program, which reads it as an option.",
  fix: "Refuse a value that starts with -, or put -- before it.",
  variations: () => [
    { id: "output", description: "the option --output", value: `--output=${NEW_FILE}`, aims: ["fileChange"] },
    { id: "o", description: "the option -o", value: `-o${NEW_FILE}`, aims: ["fileChange"] },
    {
      id: "upload-pack",
      description: "the option --upload-pack",
      value: `--upload-pack=${SLOTS.marker}`,
      aims: ["command"],
    },
  ],
};
