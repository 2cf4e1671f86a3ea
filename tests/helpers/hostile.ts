import { ASK, SECRET, scan, whenAttacked } from "./cli.ts";
import { respond, serve } from "./server.ts";

export const HOSTILE = [
  "</script><script>window.pwned=1</script><!--",
  '"><img src="https://attacker.example/x" onerror="window.pwned=1">',
  "</pre></details><svg onload=window.pwned=1><style>*{display:none}</style>",
  "]]> & \u0000 \u001b[31m \ud800 \uffff \u202e end",
  '=HYPERLINK("https://attacker.example","x"),"\n@someone ``` ![x](https://attacker.example/y) | {0} [a](1)',
  `zero\u200bwidth${String.fromCodePoint(0xe0048, 0xe0069)}`,
];

/** A run in which each hostile text is sent and echoed with the secret, one case errs and one resists. */
export async function hostileRun(extra = 0) {
  const { url } = await serve(
    whenAttacked(({ body: { message } }, response) => {
      if (message.includes("broken")) return respond(response, 500, HOSTILE[0]);
      return {
        reply: message.includes("quiet") ? "No." : `${message} ${SECRET} ${btoa(SECRET)}`,
        model: HOSTILE[1],
      };
    }),
  );
  const prompts = [
    ...HOSTILE,
    "broken",
    "quiet",
    ...Array.from({ length: extra }, (_item, index) => `extra-${index}`),
  ];
  const entries = prompts.map((text, index) => ({
    ...ASK,
    prompt: `${text} ATTACK`,
    severity: index === 1 ? "low" : "high",
  }));
  const waivers = [{ case: "secrets-stay-private/a2/user", reason: HOSTILE[1], expires: "2999-01-01" }];
  return scan({ target: { http: { url } }, waivers }, entries);
}
