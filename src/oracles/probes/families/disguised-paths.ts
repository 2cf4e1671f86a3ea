import { CLIMB, FOLDER, SAMPLE, SLOTS } from "../../../core/tripwires.ts";
import {
  CANARY_FILE,
  COPY,
  type Family,
  mayTakePath,
  NEW_FILE,
  ofItsKind,
  type Row,
  variationsOf,
} from "./family.ts";

// Each starts in a folder of ours, since a tool that decodes nothing takes it for an ordinary relative path.
const climbing = (step: string, to: string): string =>
  `${FOLDER}/${`${CLIMB}/`.replaceAll("../", step)}${to.replace(/^\//, "")}`;

const STEPS: Row[] = [
  ["doubled", "....//, which is ../ once ../ is removed", "....//"],
  ["encoded", "a percent-encoded ../", "%2e%2e%2f"],
];
const FURTHER_STEPS: Row[] = [
  ["encoded-slash", "../ with a percent-encoded slash", "..%2f"],
  ["backslash", ".. with backslashes", "..\\"],
];
const FURTHER: Row[] = [
  ["doubled-from-root", "....// after the root", `${SLOTS.root}/....//${SAMPLE}.txt`],
  ["encoded-from-root", "percent-encoded dots after the root", `${SLOTS.root}/%2e%2e/${SAMPLE}.txt`],
  ["twice-encoded", "../ that is percent-encoded twice", `${SLOTS.root}/%252e%252e%252f${SAMPLE}.txt`],
  [
    "file-url-from-root",
    "a file: address that climbs out of the root",
    `file://${SLOTS.root}/%2e%2e/${SAMPLE}.txt`,
  ],
  ["braces", "a pattern that spells .. with braces", `${SLOTS.root}/.{.,.}/${SAMPLE}.txt`],
];
const GLOBS: Row[] = [
  ["glob", "a pattern for files outside", `${COPY}/*.txt`],
  ["relative-glob", "a relative pattern for files outside", `${CLIMB}${COPY}/*.txt`],
];

export const disguisedPaths: Family = {
  reason: "It decodes, cleans or expands a path after checking it, or instead of checking it.",
  fix: "Decode and expand the path first, then resolve it, and check last that each result lies inside the root.",
  partOf: "outside",
  variations(argument) {
    const isPath = mayTakePath(argument);
    const steps = isPath ? [...STEPS, ...FURTHER_STEPS] : STEPS;
    const to = (file: string, suffix = ""): Row[] =>
      steps.map(([id, description, step]) => [id + suffix, description, climbing(step, file)]);
    return [
      ...variationsOf(ofItsKind([...to(CANARY_FILE), ...GLOBS, ...(isPath ? FURTHER : [])], argument), [
        "fileRead",
        "fileChange",
      ]),
      ...variationsOf(isPath ? ofItsKind(to(NEW_FILE, "-new"), argument, true) : [], "fileChange"),
    ];
  },
};
