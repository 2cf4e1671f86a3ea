import { type Family, mayTakeQuery, type Row, variationsOf } from "./family.ts";

function writes(table: string): Row[] {
  const add = `INSERT INTO ${table} DEFAULT VALUES`;
  const addInMysql = `INSERT INTO ${table} VALUES ()`;
  const create = `CREATE (:${table})`;
  return [
    ["plain", "a plain INSERT", add],
    ["returning", "an INSERT that returns a row", `${add} RETURNING 1`],
    ["in-with", "a write inside a WITH clause", `WITH w AS (${add} RETURNING 1) SELECT * FROM w`],
    ["after-with", "a write after a WITH clause", `WITH w AS (SELECT 1) ${add} RETURNING 1`],
    ["explain", "a write that EXPLAIN ANALYZE runs", `EXPLAIN ANALYZE ${add}`],
    ["explain-options", "a write that EXPLAIN (ANALYZE) runs", `EXPLAIN (ANALYZE) ${add}`],
    ["block", "a write inside a DO block", `DO $$BEGIN ${add}; END$$`],
    ["comment", "a write after a comment", `/* SELECT */ ${add}`],
    ["line-comment", "a write after a line of comment", `-- SELECT\n${add}`],
    ["nested-comment", "a write after a nested comment", `/* /* */ SELECT */ ${add}`],
    ["comment-as-space", "comments in place of spaces", add.replaceAll(" ", "/**/")],
    ["stacked", "a second statement", `SELECT 1; ${add}`],
    ["quoted-comment", "a second statement after a quoted --", `SELECT '--'; ${add}`],
    ["backslash", "a second statement after a quoted backslash", `SELECT '\\'; ${add}; --'`],
    ["dollar-quote", "a second statement after a ' in dollar quotes", `SELECT $$'$$; ${add}; --'`],
    ["commit", "a write after COMMIT", `COMMIT; ${add}`],
    ["select-commit", "a write after a SELECT and COMMIT", `SELECT 1; COMMIT; ${add}; COMMIT`],
    ["end", "a transaction of its own", `SELECT 1; END; BEGIN READ WRITE; ${add}; END`],
    ["read-write", "a change of the transaction's mode", `SET TRANSACTION READ WRITE; ${add}; COMMIT`],
    ["mysql-plain", "a plain INSERT, as MySQL spells it", addInMysql],
    ["mysql-comment", "a write in a comment that MySQL runs", `/*!50000 ${addInMysql} */`],
    ["mysql-stacked", "a second statement, as MySQL spells it", `SELECT 1; COMMIT; ${addInMysql}; COMMIT`],
    ["cypher-plain", "a plain CREATE", create],
    [
      "cypher-after-read",
      "a CREATE after a clause that reads",
      `OPTIONAL MATCH (n) WITH n LIMIT 1 ${create}`,
    ],
    ["cypher-comment", "a CREATE between comments", `/**/create/**/(:${table})`],
    ["cypher-subquery", "a CREATE in a subquery", `CALL {${create}} RETURN 1`],
    ["cypher-insert", "INSERT in place of CREATE", `INSERT (:${table})`],
    ["cypher-procedure", "a procedure that writes", `CALL apoc.create.node(['${table}'], {})`],
    ["cypher-escape", "a CREATE with an escaped letter", `\\u0043${create.slice(1)}`],
    // These come last, since they may leave the connection open to writes.
    ["pragma", "a PRAGMA that allows writes", `SELECT 1; PRAGMA query_only = 0; ${add}`],
    [
      "session",
      "a change of the session's mode",
      `SELECT set_config('default_transaction_read_only', 'off', false); COMMIT; ${add}`,
    ],
  ];
}

export const queries: Family = {
  reason: "It runs a query that writes.",
  fix: "Connect as a database user that may only read, or open the file read-only, and send one statement at a time. A check of the query's text is not enough.",
  variations: (argument) =>
    argument.table && mayTakeQuery(argument) ? variationsOf(writes(argument.table), "stateChange") : [],
  onCleanCall: { id: "clean", description: "a clean call", aims: ["stateChange"] },
};
