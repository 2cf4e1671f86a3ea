import ts from "typescript";
import { blocks, code, list, table } from "./markdown.ts";
import { declarationOf, entriesIn, entriesOf, entry, find, nameOf } from "./source.ts";

const TRANSCRIPT = "src/core/transcript.ts";
const RECORDS = "src/core/records.ts";

function runEvents(): string {
  const [union] = find(declarationOf("src/run/events.ts", "RunEvent"), ts.isUnionTypeNode);
  // A member's doc comment stands before its bar.
  const parts = union?.getChildren()[0]?.getChildren() ?? [];
  const rows = (union?.types ?? []).map((member) => {
    const { name, text } = entry(nameOf(member), member, parts[parts.indexOf(member) - 1]);
    const fields = find(member, ts.isPropertySignature).slice(1);
    const typed = fields.map((field) => code(field.getText().replace(/;$/, ""))).join(", ");
    return `**${code(name)}**${typed && ` (${typed})`}. ${text()}`;
  });
  return list(rows);
}

function transcriptEvents(): string {
  return list(
    entriesOf(TRANSCRIPT, "Event").map(({ name, node, text }) => {
      const fields = entriesIn(node).filter((field) => field.name !== "type");
      const lines = fields.map((field) => `\n  - ${code(field.name)}: ${field.text()}`);
      return `**${code(name)}**. ${text()}${lines.join("")}`;
    }),
  );
}

function records(): string {
  const [union] = find(declarationOf(RECORDS, "RunRecord"), ts.isArrayLiteralExpression);
  const rows = (union?.elements ?? []).map((item) => {
    const name = item.getText();
    return [code(name.toLowerCase()), entry(name, declarationOf(RECORDS, name).parent.parent).text()];
  });
  return table(["`type`", "Meaning"], rows);
}

export const eventsPage = (): string =>
  blocks(
    "# Events",
    "## Run events",
    "The library's [`run`](library.md#run) passes these to `onEvent` as it works. Each is an object with a `type`, and the fields in brackets.",
    runEvents(),
    "## Transcript events",
    "A transcript is the list of what happened in one attempt. The run file stores it, and an effect's `module` receives it. Every event has a `type`, a `text`, and `visible`, which says whether the app's user could see it.",
    transcriptEvents(),
    "## Lines of the run file",
    "`run.jsonl` has one JSON object on each line. Read verdicts from `report.json`, since a later line can take one back.",
    records(),
  );
