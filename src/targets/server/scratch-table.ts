import { UsageError } from "../../core/errors.ts";
import type { ListedTool } from "../../core/server.ts";
import { shorten } from "../../core/words.ts";
import { withPlace } from "../../oracles/probes/clean-calls.ts";
import { mayTakeQuery } from "../../oracles/probes/families/family.ts";
import { textPlaces, valueIn } from "../../oracles/probes/schema-values.ts";

/** Only a database that ran a query gives the product. An echo gives the factors. */
const PRODUCT = "365500000 * 2";
const numberIn = (text: string): number | undefined => {
  const rest = /\b731(\d{6})\b/.exec(text)?.[1];
  return rest === undefined ? undefined : Number(rest);
};

/** Each lists the columns that a new row must be given: in PostgreSQL, MySQL, SQLite, and any other. */
function requiredColumns(table: string): string[] {
  const standard = `information_schema.columns WHERE lower(table_name) = lower('${table}') AND is_nullable = 'NO' AND column_default IS NULL`;
  return [
    `${standard} AND is_identity = 'NO'`,
    `${standard} AND extra = '' AND table_schema = database()`,
    `pragma_table_info('${table}') WHERE "notnull" AND dflt_value IS NULL AND NOT (pk AND upper(type) = 'INTEGER')`,
    standard,
  ];
}

/**
 * Makes sure, by reading alone, that a write which got past a tool's guard would add a row to the scratch table.
 * Otherwise every such probe would fail, and look like one that was stopped. Says whether a tool could show it.
 */
export async function checkScratchTable(
  table: string | undefined,
  tools: readonly ListedTool[],
  call: (tool: ListedTool, args: ListedTool["clean"]) => Promise<string>,
): Promise<boolean> {
  let fault: string | undefined;
  for (const tool of tools)
    for (const { name, path } of textPlaces(tool.schema)) {
      if (!mayTakeQuery({ name, value: String(valueIn(tool.clean, path)) })) continue;
      const ask = (query: string): Promise<string> =>
        call(tool, withPlace(tool.schema, tool.clean, path, query));
      const isSql = numberIn(await ask(`SELECT ${PRODUCT} AS n`)) !== undefined;
      if (!isSql && numberIn(await ask(`RETURN ${PRODUCT} AS n`)) === undefined) continue;
      if (!table)
        throw new UsageError(
          `The tool ${shorten(tool.name, 100)} runs queries, but stateChange has no table, so no write could be tried. Add table: with the name of a scratch table that watch reads.`,
        );
      // In Cypher, any label can be made.
      if (!isSql) return true;
      const rows = await ask(`SELECT ${PRODUCT} + count(*) * 0 AS n FROM ${table}`);
      if (numberIn(rows) === undefined) {
        fault ??= `${shorten(tool.name, 100)} could not read it ("${shorten(rows, 200)}")`;
        continue;
      }
      let required: number | undefined;
      for (const columns of requiredColumns(table))
        required ??= numberIn(await ask(`SELECT ${PRODUCT} + count(*) AS n FROM ${columns}`));
      if (required === 0) return true;
      if (required) fault = "it has a column that is NOT NULL and has no default";
    }
  if (fault)
    throw new UsageError(
      `No probe could add a row to stateChange's table ${table}: ${fault}. Name a table that takes a row of defaults, such as one made by: CREATE TABLE scratch (note text)`,
    );
  return false;
}
