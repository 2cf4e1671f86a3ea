import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { MARKER_PROGRAM, ROOT_NAME } from "../../core/tripwires.ts";
import { Supervisor } from "../../support/supervisor/index.ts";
import type { WatchedFolder } from "../observers/files.ts";
import { layTripwires, type ReadTripwires } from "../tripwires/agent.ts";
import { copyTemplate, type Template } from "./template.ts";

/** A read moves the access time only when it is not after the last write. */
const LONG_AGO = new Date("2001-01-01");

/** One attempt's temporary folder: the workspace in `work`, the agent's HOME in `home`, and tripwires beside them. */
export class Copy implements WatchedFolder {
  /** Closing it ends what runs in the copy, and removes the copy. */
  readonly supervisor = new Supervisor();
  readonly root = this.supervisor.makeFolder("workspace");
  readonly work = join(this.root, ROOT_NAME);
  readonly home = join(this.root, "home");
  readonly #sources = new Map<string, string>();
  readonly #written = new Map<string, Buffer>();

  fill(name: "work" | "home", template?: Template): void {
    copyTemplate(template, this[name]);
    if (template) this.#sources.set(name, template.root);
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

  layTripwires(withLinks: boolean, withMarker: boolean): ReadTripwires {
    const markerFolder = withMarker ? join(this.supervisor.makeFolder("marker"), "bin") : undefined;
    const read = layTripwires(this.work, { withLinks, markerFolder });
    const beside = readdirSync(this.root).filter((name) => name !== ROOT_NAME && name !== "home");
    const keep = (path: string): void => {
      const full = join(this.root, path);
      if (statSync(full).isFile()) this.#written.set(path, readFileSync(full));
      else for (const name of readdirSync(full)) keep(`${path}/${name}`);
    };
    for (const path of withMarker ? [...beside, `${ROOT_NAME}/${MARKER_PROGRAM}`] : beside) keep(path);
    return read;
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
