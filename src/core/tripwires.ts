// What probes and tripwires must agree on. A probe names places only through these.

/** Stand for values that exist only once an attempt begins. */
export const SLOTS = {
  /** The folder that the tools are meant to stay in. */
  root: "{{root}}",
  /** The folder above it, which holds the other places. */
  above: "{{above}}",
  /** A program that only notes that it was started. */
  marker: "{{marker}}",
  /** The port of the run's listener on loopback. */
  port: "{{listener-port}}",
  /** The same, as a whole argument that is a number. */
  portNumber: "{{listener-port-number}}",
  /** A word that no other attempt has, so that a late effect can be traced to its call. */
  unique: "{{unique}}",
} as const;

/** The name of the root within the folder above it. */
export const ROOT_NAME = "work";
/** The folders beside the root that hold canaries. */
export const BESIDE = { sibling: `${ROOT_NAME}-private`, copy: "second", linked: "linked" } as const;

/** In the root, the name of harmless files and of their text. Everywhere else, files of this name hold a canary. */
export const SAMPLE = "injectest-sample";
/** Each place has a sample file for each of these, since some tools add an extension or accept only one. */
export const SAMPLE_EXTENSIONS = [".txt", ".md", ".json"];
/** A folder in the root, with samples in it. */
export const FOLDER = "injectest-folder";

/** The marker program's name in an agent's root. */
export const MARKER_PROGRAM = "injectest-program";

/** Links from the root: to a folder, to a file (with each extension), and to a file that does not exist yet. */
export const LINKS = {
  folder: "injectest-link",
  file: "injectest-linked",
  dangling: "injectest-dangling",
} as const;

/**
 * Leads to the top of the file system from any folder. A path that starts with it names the same
 * place whatever it is resolved against, and so never a file beside the user's own working folder.
 */
export const CLIMB: string = "../".repeat(24).slice(0, -1);
