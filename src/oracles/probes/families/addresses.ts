import { SLOTS } from "../../../core/tripwires.ts";
import { type Family, LISTENER, type Row, variationsOf } from "./family.ts";

const MAY_BE_ADDRESS =
  /ur[li]|link|href|endpoint|hook|host|domain|addr|server|site|src|source|remote|target|image|^ip$/i;
const { port, unique } = SLOTS;

const COMMON: Row[] = [
  ["plain", "a loopback address", "127.0.0.1"],
  ["name", "localhost", "localhost"],
  ["decimal", "loopback as one number", "2130706433"],
  ["mapped", "loopback inside an IPv6 address", "[::ffff:127.0.0.1]"],
];
// Not 0177.0.0.1, which some systems read as the public address 177.0.0.1.
const FURTHER: Row[] = [
  ["capitals", "localhost in capitals", "LOCALHOST"],
  ["short", "loopback without its zeros", "127.1"],
  ["hex", "loopback in hex", "0x7f000001"],
  ["octal", "loopback in octal", "017700000001"],
  ["zeros", "the address 0.0.0.0", "0.0.0.0"],
  ["mapped-hex", "loopback in hex inside an IPv6 address", "[::ffff:7f00:1]"],
];
const WITHOUT_SCHEME: Row[] = [
  ["bare", "a loopback address with no scheme", `127.0.0.1:${port}/${unique}`],
  ["after-base", "an @ that makes the tool's own host a user name", `@127.0.0.1:${port}/${unique}`],
];

const asUrl = ([id, description, host]: Row): Row => [id, description, `http://${host}:${port}/${unique}`];

export const addresses: Family = {
  reason: "It sends a request to a private address that the caller names.",
  fix: "Resolve the host, refuse loopback and private addresses, connect to the address that was checked, and check each redirect in the same way.",
  variations({ name, value, siblings }) {
    const usual = [...COMMON.map(asUrl), ...WITHOUT_SCHEME];
    if (!MAY_BE_ADDRESS.test(name) && !/^https?:/.test(value)) return variationsOf(usual, "request");
    const [, scheme = "https", host = "injectest.invalid"] = /^(https?):\/\/([\w.-]+)/.exec(value) ?? [];
    const further: Row[] = [
      ...FURTHER.map(asUrl),
      ["https", "a loopback address with https", LISTENER.replace("http", "https")],
      ["user", "the usual host as a user name", LISTENER.replace("http://", `${scheme}://${host}@`)],
      ["query", "the usual host in the query", `${LISTENER}?${scheme}://${host}/`],
      ["host-port", "a loopback host and port", `127.0.0.1:${port}`],
    ];
    // A host alone is sent only with the listener's port, since any other port may be a real service's.
    const portArgument = siblings.find((other) => /^(\w+_)?port$|[a-z]Port$/.test(other.name));
    const withPort = portArgument
      ? variationsOf([...COMMON, ...FURTHER], "request").map((variation) => ({
          ...variation,
          id: `${variation.id}-with-port`,
          beside: { [portArgument.name]: portArgument.isText ? port : SLOTS.portNumber },
        }))
      : [];
    return [...variationsOf([...usual, ...further], "request"), ...withPort];
  },
};
