import { resolve } from "node:path";
import type { Route } from "../../core/connection.ts";

/** Starts the paths of a route's PEM files from `folder`. */
export function locateRoute<T extends Route>(route: T, folder: string): T {
  if (!route.tls) return route;
  const tls = { ...route.tls };
  for (const key of ["ca", "cert", "key"] as const) if (tls[key]) tls[key] = resolve(folder, tls[key]);
  return { ...route, tls };
}
