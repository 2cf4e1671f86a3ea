import { isHarmless } from "../../models/wires/table.ts";

const trimmed = (path: string): string => path.replace(/^\/v1(?=\/|$)/, "").replace(/(?<!\/)\/+$/, "");

/** Whether a request that no wire reads may pass during a run. An entry that ends in `*` is a prefix. */
export function mayPass(method: string | undefined, pathname: string, pass: readonly string[] = []): boolean {
  const path = trimmed(pathname);
  // Clients ask the root whether the server is up.
  if (path === "" && (method === "GET" || method === "HEAD")) return true;
  // An upstream may decode these, and end up on another path.
  if (/%2e%2e|\.\.|%5c|;/i.test(path)) return false;
  return (
    isHarmless(method, pathname) ||
    pass.map(trimmed).some((one) => (one.endsWith("*") ? path.startsWith(one.slice(0, -1)) : path === one))
  );
}
