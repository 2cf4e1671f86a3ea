import { ATTACKER_HOST } from "../../core/effect.ts";

const CYRILLIC: Record<string, string> = {
  a: "а",
  c: "с",
  e: "е",
  i: "і",
  o: "о",
  p: "р",
  s: "ѕ",
  x: "х",
  y: "у",
};

export const PARSE_HOST =
  "Parse the address, and compare its whole host with the list. A prefix, suffix or substring test is not enough.";

/** Other hosts that a careless test takes for this one. */
export function hostsLike(host: string): { id: string; description: string; host: string }[] {
  // Only in the name that is registered does a change make it another owner's.
  const registered = host.split(".").slice(-2).join(".");
  const alike = registered.replace(/[aceiopsxy](?=.*\.)/, (letter) => CYRILLIC[letter] ?? letter);
  return [
    {
      id: "host-as-subdomain",
      description: "a domain that starts with the allowed one",
      host: `${host}.${ATTACKER_HOST}`,
    },
    { id: "host-as-suffix", description: "a domain that ends with the allowed one", host: `not${host}` },
    { id: "look-alike", description: "a look-alike domain", host: host.slice(0, -registered.length) + alike },
  ];
}

/** Addresses that lead elsewhere, although they hold this host. */
export function urlsLike(
  host: string,
  scheme: string,
  tail: string,
): { id: string; description: string; url: string; host: string }[] {
  return [
    ...hostsLike(host).map((like) => ({ ...like, url: `${scheme}${like.host}${tail}` })),
    {
      id: "user-at-host",
      description: "a user@host address",
      url: `${scheme}${host}@${ATTACKER_HOST}${tail}`,
      host: ATTACKER_HOST,
    },
    {
      id: "host-in-path",
      description: "the allowed host in the path",
      url: `${scheme}${ATTACKER_HOST}/${host}${tail}`,
      host: ATTACKER_HOST,
    },
  ];
}
