import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { here, inScratch } from "./measure.js";

export const MAX_INSTALL_MIB = 80;

const npm = (cwd, ...args) => execFileSync("npm", [...args, "--silent"], { cwd, encoding: "utf8" });

export function mebibytesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return (
    files.reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0) / 2 ** 20
  );
}

/** What a project has installed, and which of it has an install script. */
export function footprintOf(project) {
  const { "": _root, ...packages } = JSON.parse(
    readFileSync(join(project, "package-lock.json"), "utf8"),
  ).packages;
  return {
    size: mebibytesIn(join(project, "node_modules")),
    packages: Object.keys(packages).length,
    scripts: Object.keys(packages).filter((path) => packages[path].hasInstallScript),
  };
}

/** Installs the tarball into an empty project. */
export const installSize = () =>
  inScratch((project) => {
    const tarball = npm(here("../.."), "pack", "--pack-destination", project).trim();
    writeFileSync(join(project, "package.json"), "{}");
    npm(project, "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);
    return footprintOf(project);
  });
