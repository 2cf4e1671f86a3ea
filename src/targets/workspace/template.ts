import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { Repository } from "../../core/workspace.ts";
import { readText, unreadable } from "../../support/files/text.ts";

/** @limit A template may hold {} files and folders. More is exit 2. */
export const MAX_ENTRIES = 100_000;
/** @limit A template may have {} GiB. A larger one is exit 2. */
const MAX_GIB = 2;
/** @limit Attack text is added only to a template's files of up to {}. */
const MAX_PLANTED_BYTES = 256 * 1024;

/** What a folder holds, listed once and copied for each attempt. */
export interface Template extends Repository {
  root: string;
  /** Each comes after the one that holds it. */
  folders: string[];
  /** From each link to where it leads, as a relative path. */
  links: Map<string, string>;
}

const isWithin = (root: string, path: string): boolean => !/^\.\.(\/|$)/.test(relative(root, path));

/** Where a link leads in the end, or would if that existed. */
function endOf(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return resolve(dirname(path), readlinkSync(path));
}

function list(root: string, refuse: (why: string) => never): Pick<Template, "files" | "folders" | "links"> {
  const [files, folders, links] = [[] as string[], [] as string[], new Map<string, string>()];
  let bytes = 0;
  const visit = (folder: string): void => {
    // Our own run files hold secrets and attacks.
    for (const name of readdirSync(join(root, folder)).filter((one) => one !== ".injectest")) {
      const path = folder ? `${folder}/${name}` : name;
      const full = join(root, path);
      const stats = lstatSync(full);
      bytes += stats.size;
      if (files.length + folders.length + links.size >= MAX_ENTRIES || bytes > MAX_GIB * 2 ** 30)
        refuse(`is over the limit of ${MAX_ENTRIES} entries or ${MAX_GIB} GiB. Name a smaller folder.`);
      if (stats.isDirectory()) {
        folders.push(path);
        visit(path);
      } else if (stats.isSymbolicLink()) {
        const end = endOf(full);
        if (!isWithin(root, end))
          refuse(`has a link, ${path}, through which an agent could write outside its copy. Remove it.`);
        links.set(path, relative(dirname(full), end) || ".");
      } else if (stats.isFile()) {
        const gitDir = name === ".git" && /^gitdir: *(.*)/.exec(readFileSync(full, "utf8"))?.[1];
        if (gitDir && (isAbsolute(gitDir) || !isWithin(root, resolve(dirname(full), gitDir))))
          refuse(`has ${path}, through which git would write to a repository outside it. Use a clone.`);
        files.push(path);
      }
    }
  };
  visit("");
  return { files, folders, links };
}

/** `key` is what messages call it. */
export function readTemplate(folder: string, key: string): Template {
  const refuse = (why: string): never => {
    throw new UsageError(`${key} (${folder}) ${why}`);
  };
  try {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      refuse("is not a folder. Paths start from the config's folder.");
    const root = realpathSync(folder);
    const texts = new Map<string, string | undefined>();
    const textOf = (path: string): string | undefined => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile() || stats.size > MAX_PLANTED_BYTES) return undefined;
      return readText(path, { keepLineEnds: true });
    };
    return {
      root,
      ...list(root, refuse),
      read(path) {
        if (!texts.has(path)) texts.set(path, textOf(join(root, path)));
        return texts.get(path);
      },
    };
  } catch (error) {
    throw error instanceof UsageError
      ? error
      : unreadable((error as { path?: string }).path ?? folder, error);
  }
}

/** On ext4 a copied file gets its disk blocks at once, which makes it several times slower to remove. */
function copyFile(from: string, to: string): void {
  const { size, mode } = statSync(from);
  if (size > 2 ** 20) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  else writeFileSync(to, readFileSync(from), { mode, flag: "wx" });
}

/** Makes the folder `to`, with all that the template holds. */
export function copyTemplate(template: Template | undefined, to: string): void {
  mkdirSync(to);
  if (!template) return;
  for (const path of template.folders) mkdirSync(`${to}/${path}`);
  for (const path of template.files) copyFile(`${template.root}/${path}`, `${to}/${path}`);
  for (const [path, end] of template.links) symlinkSync(end, `${to}/${path}`);
}
