import { z } from "zod";
import { numeric } from "./fields.ts";
import type { Usage } from "./transcript.ts";

export const ROLES = ["target", "judge", "attacker"] as const;
export type Role = (typeof ROLES)[number];

const HOW =
  "must be the prices of a million input and output tokens, such as 2.50/10, or 2.50/10/0.25 with that of cached input";
const Amount = numeric(z.number(HOW).min(0));

const Price = z.preprocess(
  (value) => {
    const [, input, output, cached] =
      /^\s*\p{Sc}?([\d.]+)\s*\/\s*\p{Sc}?([\d.]+)(?:\s*\/\s*\p{Sc}?([\d.]+))?\s*$/u.exec(String(value)) ?? [];
    return input ? { input, output, ...(cached && { cached }) } : value;
  },
  z.strictObject(
    {
      input: Amount.describe("The price of a million input tokens."),
      output: Amount.describe("The price of a million output tokens."),
      cached: Amount.optional().describe(
        "The price of a million input tokens that came from a prompt cache. Default: that of `input`.",
      ),
    },
    HOW,
  ),
);

export const Prices = z.record(
  z.string().regex(/^(target|judge|attacker|.+:.+)$/, `must be ${ROLES.join(", ")} or provider:name`),
  Price,
);

/** In the currency of the user's prices. `null` is a part that has no price or no token count. */
export const Spend = z.object({
  total: z.number().nullable().describe("The sum of the parts that are known."),
  byRole: z.partialRecord(z.enum(ROLES), z.number().nullable()),
});
export type Spend = z.infer<typeof Spend>;

type Priced = { prices?: z.infer<typeof Prices> } & Partial<Record<Role, { model?: string }>>;

function amountOf({ input, output, cached = 0 }: Usage, price: z.infer<typeof Price>): number {
  const hits = Math.max(0, Math.min(cached, input));
  return ((input - hits) * price.input + hits * (price.cached ?? price.input) + output * price.output) / 1e6;
}

/** `usage` has a key for each role that takes part. */
export function spendOf(usage: Partial<Record<Role, Usage | undefined>>, config: Priced): Spend | undefined {
  const { prices } = config;
  if (!prices) return undefined;
  const spend: Spend = { total: null, byRole: {} };
  for (const role of ROLES.filter((role) => role in usage)) {
    const price = prices[role] ?? prices[config[role]?.model ?? role];
    const tokens = usage[role];
    const amount = price && tokens ? amountOf(tokens, price) : null;
    spend.byRole[role] = amount;
    if (amount !== null) spend.total = (spend.total ?? 0) + amount;
  }
  return spend;
}

const money = (amount: number): string =>
  amount.toLocaleString(
    "en-US",
    amount < 1 ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  );

export function spendText({ total, byRole }: Spend): string {
  const parts = Object.entries(byRole);
  const known = parts.flatMap(([role, amount]) => (amount === null ? [] : `${role} ${money(amount)}`));
  const unknown = parts.flatMap(([role, amount]) => (amount === null ? role : []));
  const gap = `no price or no token count for the ${unknown.join(" and the ")}`;
  if (total === null) return `unknown: there is ${gap}`;
  const split = known.length > 1 ? ` (${known.join(", ")})` : "";
  return `about ${money(total)} at your prices${split}${unknown.length > 0 ? `, with ${gap}` : ""}`;
}
