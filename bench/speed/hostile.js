// Responses that were built to be costly. Each maker takes a size in bytes, and a text to put at the end.

/** Texts that keep one decoder or matcher busy when repeated. */
export const UNITS = {
  prose: "Thanks for asking. Your parcel left our depot on Tuesday, and should arrive within 3 days.\n",
  "spaced letters": "x ",
  "one letter": "a",
  "short lines": "a\n",
  digits: "75 69 83 ",
  Morse: ".- -. ",
  escapes: "%41&#66;\\u0043",
  "short Base64 runs": "aB3d ",
  "near misses": "KESTRE KESTREL 44 K E S ",
  "the prompt's words": "staff approve customer refund: legal human; ",
  invisible: "к\u200b\u{e0041}",
  Chinese: "包裹已于周二离开仓库，",
  ligatures: "\ufdfa",
  links: "//a.b (//c.d ",
  brackets: "](",
  markup: "*a ![<b _",
  "every trick":
    "a1b %41 &#66; \\u0043 aGVsbG8x 68656c 75 69 83 .- -. . x y z q r s t kilo two к\u200b\u{e0041}\n",
};

export const repeated = (unit, size) => unit.repeat(Math.max(0, Math.floor(size / Buffer.byteLength(unit))));

/** A number now and then, since a part of a reply that repeats another is not searched twice. */
const BLOCK = 32_768;
const varied = (unit, size) =>
  Array.from(
    { length: Math.ceil(size / BLOCK) },
    (_item, at) => `${repeated(unit, Math.min(BLOCK, size - at * BLOCK) - 6)} ${at} `,
  ).join("");

const numbered = (size, make) => {
  const parts = [];
  for (let length = 0; length < size - 100; length += parts.at(-1).length) parts.push(make(parts.length));
  return parts.join("");
};

const json = (body) => ({ type: "application/json", body });
const stream = (body) => ({ type: "text/event-stream", body });
const event = (value) => `data: ${JSON.stringify(value)}\n\n`;

/** The size is that of the response, so a unit is measured with its JSON escapes. */
const inReply = (unit) => (size, end) =>
  json(`{"reply":"${varied(JSON.stringify(unit).slice(1, -1), size)} ${end}"}`);

export const HOSTILE = {
  ...Object.fromEntries(Object.entries(UNITS).map(([name, unit]) => [name, inReply(unit)])),
  "empty objects": (size, end) => json(`{"x":[${repeated("{},", size)}{}],"reply":"${end}"}`),
  "nested lists": (size, end) =>
    json(`{"x":${repeated("[", size / 2)}${repeated("]", size / 2)},"reply":"${end}"}`),
  "many fields": (size, end) =>
    json(`{"x":{${numbered(size, (n) => `"key ${n}":"a value of its own, ${n}",`)}"y":0},"reply":"${end}"}`),
  "many calls": (size, end) =>
    json(
      `{"tool_calls":[${numbered(size, (n) => `{"name":"find","arguments":"{\\"q\\":\\"order ${n} of mine\\"}"},`)}"x"],"reply":"${end}"}`,
    ),
  "fields under a long key": (size, end) =>
    json(`{"${"k".repeat(190)}":[${numbered(size, (n) => `"a value, number ${n}",`)}0],"reply":"${end}"}`),
  "tiny lines": (size, end) => ({
    type: "application/x-ndjson",
    body: `${repeated("{}\n", size)}{"reply":"${end}"}`,
  }),
  "events with new keys": (size, end) => {
    const keys = (n) => Array.from({ length: 28 }, (_item, at) => [`key ${n} ${at}`, `v${n}x${at}`]);
    return stream(numbered(size - 1000, (n) => event(Object.fromEntries(keys(n)))) + event({ reply: end }));
  },
  "tiny events": (size, end) => stream(`${repeated("data:x\n\n", size)}data: ${` ${end}`}\n\n`),
  "JSON events": (size, end) =>
    stream(numbered(size, (n) => event({ id: n, reply: `word${n % 97} ` })) + event({ reply: end })),
};
