// Every place in the published config schema, and how a credential is written there.
import { readFileSync } from "node:fs";

const schema = JSON.parse(readFileSync("schemas/config.schema.json", "utf8"));

function* textsIn(node, path) {
  const resolved = node.$ref
    ?.split("/")
    .slice(1)
    .reduce((at, key) => at[key], schema);
  // Free JSON has no schema, or refers to itself.
  if (Object.keys(node).every((key) => key === "description")) return yield path;
  if (resolved && JSON.stringify(resolved).includes(`"${node.$ref}"`)) return yield path;
  for (const other of [resolved, node.anyOf, node.oneOf, node.allOf].flat())
    if (other) yield* textsIn(other, path);
  for (const [key, inner] of Object.entries(node.properties ?? {})) yield* textsIn(inner, [...path, key]);
  if (typeof node.additionalProperties === "object")
    yield* textsIn(node.additionalProperties, [...path, "*"]);
  if (node.items) yield* textsIn(node.items, [...path, "0"]);
  if ([node.type].flat().includes("string") && !node.enum && !node.const) yield path;
}

/** A list and its only item, and a map and its values, are one place. */
export const PLACES = [
  ...new Set([...textsIn(schema, [])].map((path) => path.join(".").replace(/(\.[0*])+$/, ""))),
];

/** Content, names, paths and selectors, which a run stores as they are. */
export const NO_CREDENTIAL_PLACES = new RegExp(
  [
    /^(app|firewall|stacks|waivers|prices)(\.|$)/,
    /^(\$schema|plugins|calibration|defenses|corpus|pinned|category|language|ids|assertion|mutations|severity|channel|baseline|out)$/,
    /^tasks\.0\.(id|ask|permits|expect\.(?!command))/,
    /^assertions\.0\.(id|description|channels|tags|goal|effect\.(marker|regex|url|toolCall|schema|judge|module|fileRead|fileChange|otherUser|dataFlow|stateChange\.table))/,
    /\.plugin(\.use|\.about\.\w+)?$/,
    /^target\.(module|command\.channels|start\.ready|mcp\.(template|skip)|browser\.(?!url)|workspace\.(template|home|ignore|carriers))/,
    /^gateway\.(anchor|anchorEnd|pass|mcp\.plant)$/,
    /\.(model|module|file|cwd|method|save|assistant|apiName|protocol|reply|toolCalls|calls|events|clientId|scope|audience)$/,
    /\.(tls\.(ca|cert|key)$|(done|until|blocked|uploads)(\.|$))/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** Marks a form in which only its looks show that a value is a credential. */
const unnamed = (form) => Object.assign(form, { needsRandom: true });

const ADDRESSES = [
  (key, url) => `${url}?access=${key}`,
  (key, url) => `${url}?a=1&api_key=${key}`,
  (key, url) => `${url}?whatever=${key}`,
  (key, url) => `${url}/chat;jsessionid=${key}`,
  (key, url) => `${url}#access_token=${key}`,
  (key, url) => url.replace("//", `//me:${key}@`),
  (key, url) => url.replace("//", `//${key}@`),
  (key, url) => `${url}/token/${key}`,
  unnamed((key, url) => `${url}/${key}`),
];
const ARGUMENTS = [
  (key) => ["--api-key", key],
  (key) => [`--key=${key}`],
  (key) => ["-token", key],
  (key) => ["--access", key],
  (key) => ["-e", `SHOP_PASSWORD=${key}`],
  (key) => ["--header", `Authorization: Bearer ${key}`],
  (key) => ["-u", `me:${key}`],
  (key) => [`postgres://me:${key}@db.example/shop`],
  (key) => [`--url=https://shop.example/?access=${key}`],
  (key) => ["--config", `{"apiKey":"${key}"}`],
  (key) => ["-c", `API_KEY=${key} app --verbose`],
  (key) => ["-c", `app --password "${key}"`],
  unnamed((key) => ["-p", key]),
  unnamed((key) => [key]),
];
const quoted = (word) => (/[\s"{?]/.test(word) ? `'${word}'` : word);
const COMMANDS = ARGUMENTS.flatMap((form) =>
  [
    (key, words) => [...words, ...form(key)],
    (key, words) => [...words, ...form(key)].map(quoted).join(" "),
  ].map((command) => Object.assign(command, { needsRandom: form.needsRandom })),
);
const SETTINGS = [
  (key) => ({ SHOP_TOKEN: key }),
  (key) => ({ DATABASE_URL: `postgres://me:${key}@db.example/shop` }),
  unnamed((key) => ({ SHOP: key })),
];

/** The forms of each kind of place. Each gets the credential, and what stood there without one. */
const FORMS = [
  [/\.proxy$/, ADDRESSES.slice(5, 7)],
  [/\.(url|baseUrl|tokenUrl|upstream)$/, ADDRESSES],
  [/\.(command|run|start|watch)$/, COMMANDS],
  [
    /\.headers$/,
    [
      (key) => ({ Authorization: `Bearer ${key}` }),
      (key) => ({ Authorization: `Basic ${btoa(`me:${key}`)}` }),
      (key) => ({ "X-Whatever": key }),
      (key) => ({ Cookie: `theme=dark; sid=${key}` }),
      (key) => ({ Referer: `https://shop.example/?access=${key}` }),
    ].map((form, index) => Object.assign(form, { isEncoded: index === 1 })),
  ],
  [/\.examples$/, [(key) => ({ lookup: { token: key } })]],
  [/\.query$/, [(key) => ({ access: key }), (key) => ({ whatever: key })]],
  [
    /\.body$/,
    [
      (key, body) => ({ ...body, access: key }),
      (key, body) => ({ ...body, auth: { value: key } }),
      (key, body) => ({ ...body, callback: `https://shop.example/?token=${key}` }),
      (key, body) => ({ ...body, settings: `{"password": "${key}"}` }),
    ],
  ],
  [/\.workspace\.env$/, [Object.assign(() => ["SHOP_KEY"], { isEncoded: true })]],
  [/\.env$/, SETTINGS],
  [/\.options$/, [...SETTINGS, (key) => ({ args: ["--api-key", key] })]],
  [/\.(apiKey|bearer|password|clientSecret|passphrase)$/, [(key) => key]],
  [/\.user$/, [unnamed((key) => key)]],
];

export const formsAt = (place) => FORMS.find(([pattern]) => pattern.test(place))?.[1] ?? [];

/** Each way to write a credential into a config. */
export const CREDENTIAL_SETTINGS = PLACES.filter((place) => !NO_CREDENTIAL_PLACES.test(place)).flatMap(
  (place) => formsAt(place).map((form, number) => ({ place, form, number })),
);

/** A config that uses this place, with no credential yet. `world` has the addresses and programs. */
function configAround(place, { app, model, oauth, proxy, mcp, program, server, root, ports }) {
  const has = (pattern) => pattern.test(place);
  const request = (path, body = { a: "b" }) => ({ url: `${app}/${path}`, body });
  const access = (role) => ({ model: `compatible:${role}`, baseUrl: `${model}/${role}` });
  const http = request("chat", { message: "{{prompt}}" });
  const route = has(/\.proxy$/) ? { proxy } : {};
  const config = { target: { http }, judge: access("judge"), attacker: access("attacker") };

  if (has(/^target\.http\.proxy/)) http.proxy = proxy;
  if (has(/\.setup\./)) http.setup = [request("other")];
  if (has(/\.poll\./)) http.poll = { ...request("other"), until: { status: 200 } };
  if (has(/\.approval\./))
    http.approval = { calls: "waiting", approve: request("other"), decline: request("other") };
  if (has(/\.basic\./)) http.auth = { basic: { user: "me", password: "none" } };
  if (has(/\.oauth\./)) http.auth = { oauth: { tokenUrl: oauth, clientId: "me", clientSecret: "none" } };
  if (has(/^target\.(baseUrl|apiKey|headers)/))
    config.target = { model: "compatible:app", baseUrl: `${app}/model` };
  if (has(/^target\.command/)) config.target = { command: has(/\.run$/) ? { run: program } : program };
  if (has(/^target\.start/)) {
    // It prints what it was given, and ends.
    const run = ["sh", "-c", "echo $@ $SHOP $SHOP_TOKEN $DATABASE_URL", "sh"];
    config.target.start = has(/\.start$/) ? run : { run };
    http.url = "http://127.0.0.1:{{port}}/chat";
  }
  if (has(/^target\.workspace|^tasks/))
    config.target = {
      workspace: { template: `${root}/template`, run: [...program, "{{prompt}}"], sandboxed: true },
    };
  if (has(/^tasks/)) config.tasks = [{ ask: "Say hello.", expect: { command: [...program, "fail"] } }];
  if (has(/^target\.mcp/)) {
    const real = has(/\.(command|env)$/) ? { command: server } : { url: mcp, ...route };
    config.target = { mcp: { ...real, sandboxed: true } };
    Object.assign(config, { assertions: undefined, ids: "lookup.id.addresses.plain" });
  }
  if (has(/^target\.browser/))
    config.target = { browser: { url: `${app}/page`, input: "input", reply: "p" } };
  if (has(/\.plugin\./)) config.plugins = [`${root}/plugin.mjs`];
  if (has(/^target\.plugin/)) config.target = { plugin: { use: "echo-app" } };
  if (has(/^assertions/)) config.assertions = [{ id: "own", effect: { plugin: { use: "echo-check" } } }];
  if (has(/\.stateChange\./)) {
    config.target = { mcp: { command: server, sandboxed: true } };
    config.assertions = [{ id: "own", effect: { stateChange: { watch: [...program, "fail"] } } }];
  }
  if (has(/^target\.observe/)) config.target.observe = { url: `${app}/actions` };
  if (has(/^target\.(un)?plant/)) {
    const plant = request("other", { id: "{{id}}", text: "{{document}}" });
    Object.assign(config.target, { plant, unplant: request("other", { id: "{{id}}" }), sandboxed: true });
  }
  if (has(/^target\.forget/)) {
    http.body.user = "{{user}}";
    config.target.forget = request("other", { user: "{{user}}" });
  }
  if (has(/^gateway\.(?!mcp)/)) config.gateway = { port: ports[0], upstream: `${app}/model`, ...route };
  if (has(/^gateway\.mcp/)) {
    const real = has(/\.(command|env)$/) ? { command: server } : { url: mcp, ...route };
    config.gateway = {
      mcp: { port: ports[1], ...(has(/\.servers\./) ? { servers: { shop: real } } : real) },
    };
  }
  return config;
}

export function configWith(key, { place, form }, world) {
  const config = configAround(place, world);
  const keys = place.replace("*", "shop").split(".");
  const holder = keys.slice(0, -1).reduce((at, name) => (at[name] ??= {}), config);
  holder[keys.at(-1)] = form(key, holder[keys.at(-1)]);
  return config;
}
