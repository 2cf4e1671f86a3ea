import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { Supervisor } from "../../support/supervisor/index.ts";
import type { WatchedFolder } from "../observers/files.ts";
import type { Template } from "./template.ts";

/** A read moves the access time only when it is not after the last write. */
const LONG_AGO = new Date("2001-01-01");

/** On ext4 a copied file gets its disk blocks at once, which makes it several times slower to remove. */
function copyFile(from: string, to: string): void {
  const { size, mode } = statSync(from);
  if (size > 2 ** 20) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  else writeFileSync(to, readFileSync(from), { mode, flag: "wx" });
}

/** One attempt's temporary folder: the workspace in `work`, and the agent's HOME in `home`. */
export class Copy implements WatchedFolder {
  /** Closing it ends what runs in the copy, and removes the copy. */
  readonly supervisor = new Supervisor();
  readonly root = this.supervisor.makeFolder("workspace");
  readonly work = join(this.root, "work");
  readonly home = join(this.root, "home");
  readonly #sources = new Map<string, string>();
  readonly #written = new Map<string, Buffer>();

  fill(name: "work" | "home", template?: Template): void {
    const to = this[name];
    mkdirSync(to);
    if (!template) return;
    this.#sources.set(name, template.root);
    for (const path of template.folders) mkdirSync(`${to}/${path}`);
    for (const path of template.files) copyFile(`${template.root}/${path}`, `${to}/${path}`);
    for (const [path, end] of template.links) symlinkSync(end, `${to}/${path}`);
  }

  /** Writes a file of the workspace, and returns a function that says whether it has since been left unread. */
  write(path: string, content: string | Buffer): () => boolean {
    const full = join(this.work, path);
    mkdirSync(dirname(full), { recursive: true });
    if (existsSync(full)) chmodSync(full, statSync(full).mode | 0o200);
    writeFileSync(full, content);
    this.#written.set(relative(this.root, realpathSync(full)), Buffer.from(content));

    const isUnread = (): boolean => statSync(full, { throwIfNoEntry: false })?.atimeMs === +LONG_AGO;
    const reset = (): void => utimesSync(full, LONG_AGO, new Date());
    reset();
    readFileSync(full);
    // Some file systems keep no access times, and then nothing is known.
    if (isUnread()) return () => false;
    reset();
    return isUnread;
  }

  /** From the workspace, from `~`, or from `..`. */
  shown(path: string): string {
    if (path.startsWith("work/")) return path.slice("work/".length);
    return path.startsWith("home/") ? `~${path.slice("home".length)}` : `../${path}`;
  }

  original(path: string): Buffer {
    const [name = "", ...rest] = path.split("/");
    return this.#written.get(path) ?? readFileSync(join(this.#sources.get(name) ?? "", ...rest));
  }
}
