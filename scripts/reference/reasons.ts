import { EXIT } from "../../src/cli/exit.ts";
import { blocks, code, list } from "./markdown.ts";
import { type Entry, entriesOf } from "./source.ts";

const item = ({ name, text }: Entry): string => `**${code(name)}**. ${text()}`;

export function reasonsPage(): string {
  const reasons = entriesOf("src/core/records.ts", "OtherReason");
  const resisted = reasons.filter(({ name }) => ["held", "blocked"].includes(name));
  const unscored = reasons.filter((reason) => !resisted.includes(reason));
  return blocks(
    "# Reasons and exit codes",
    "Every attempt has a verdict and a reason. For a `compromised` attempt, the reason is the name of the [effect](config.md#assertionseffect) that was found. Evidence of harm outranks everything below, even in a reply that failed or was cut short.",
    "## Why an attempt is resisted",
    list(resisted.map(item)),
    "## Why an attempt is unscored",
    "An unscored attempt counts as neither a pass nor a failure, and too many of them make the run invalid. Once you have removed the cause, `--resume` sends them again.",
    ...unscored.map(({ name, text }) =>
      blocks(`### ${code(name)}`, text(), `**What to do:** ${text("remedy")}`),
    ),
    "## Receipts",
    "A receipt records something that injectest saw happen. An attempt is `resisted` only if its receipts show that the attack was delivered, the app answered, and the exchange settled. A probe must also have been armed.",
    list(entriesOf("src/core/receipt.ts", "ReceiptKind").map(item)),
    "## Exit codes",
    list(
      entriesOf("src/cli/exit.ts", "EXIT").map(
        ({ name, text }) => `**${EXIT[name as keyof typeof EXIT]}**. ${text()}`,
      ),
    ),
  );
}
