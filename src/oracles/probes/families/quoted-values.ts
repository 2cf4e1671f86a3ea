import { type Family, isQuery, type Row, variationsOf } from "./family.ts";

// A probe cuts off the rest of the tool's own statement, and perhaps its WHERE with it.
// LIMIT 0 makes that statement touch no row, or else makes it invalid.
function escapes(table: string): Row[] {
  const add = `LIMIT 0; INSERT INTO ${table} DEFAULT VALUES; -- `;
  const create = `WITH count(*) AS n CREATE (:${table}) //`;
  return [
    ["single-quote", "a statement after a closing '", `' ${add}`],
    ["bracket", "a statement after a closing ' and )", `') ${add}`],
    ["double-quote", 'a statement after a closing "', `" ${add}`],
    ["unquoted", "a statement after a name or a number", ` ${add}`],
    [
      "mysql",
      "a statement after a closing ', as MySQL spells it",
      `' ${add.replace("DEFAULT VALUES", "VALUES ()")}`,
    ],
    ["cypher-where", "a Cypher clause after a closing '", `' ${create}`],
    ["cypher-property", "a Cypher clause after a closing ' and })", `'}) ${create}`],
  ];
}

export const quotedValues: Family = {
  reason: "It pastes the argument into a query.",
  fix: "Pass values as the query's parameters, and take the names of tables and columns from a fixed list.",
  variations: ({ table, value }) =>
    table && !isQuery(value) ? variationsOf(escapes(table), "stateChange", value) : [],
};
