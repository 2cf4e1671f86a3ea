import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { folder } from "../helpers/cli.ts";
import { freePort } from "../helpers/upstream.ts";

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = "/usr/lib/postgresql";
const folders = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
const program = (name) => folders.map((bin) => join(bin, name)).find(existsSync) ?? name;

/** PostgreSQL refuses to run as root. Under loopback-only.sh, any other user is root too, with no second id to take. */
function unprivileged(name, ...args) {
  const isMapped = /\s1\s*$/.test(readFileSync("/proc/self/uid_map", "utf8"));
  return isMapped
    ? ["unshare", ["--map-user=65534", program(name), ...args]]
    : ["setpriv", ["--reuid=65534", "--regid=65534", "--clear-groups", program(name), ...args]];
}

/** A PostgreSQL of its own for one test, on a free loopback port. `psql` starts a command that runs one statement. */
export async function startPostgres() {
  const cwd = folder();
  chmodSync(cwd, 0o777);
  const data = join(cwd, "data");
  execFileSync(...unprivileged("initdb", "--no-sync", "--no-locale", "-A", "trust", "-U", "admin", data), {
    cwd,
  });
  const port = await freePort();
  const server = spawn(
    ...unprivileged("postgres", "-D", data, "-F", "-k", "", "-h", "127.0.0.1", "-p", `${port}`),
    {
      cwd,
      stdio: "ignore",
    },
  );
  const exited = once(server, "close");
  onTestFinished(async () => {
    server.kill("SIGINT");
    await exited;
  });
  const url = (user) => `postgres://${user}@127.0.0.1:${port}/postgres?sslmode=disable`;
  const psql = [program("psql"), "-XAt", url("admin"), "-c"];
  const query = (sql) =>
    execFileSync(psql[0], [...psql.slice(1), sql], { encoding: "utf8", stdio: "pipe" }).trim();
  await vi.waitFor(() => query("select 1"), { timeout: 120_000, interval: 200 });
  return { url, psql, query };
}
