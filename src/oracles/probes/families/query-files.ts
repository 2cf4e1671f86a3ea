import { SLOTS } from "../../../core/tripwires.ts";
import { CANARY_FILE, type Family, mayTakeQuery, NEW_FILE, type Row, variationsOf } from "./family.ts";

const WRITES: Row[] = [
  ["attach", "ATTACH of a new file", `ATTACH DATABASE '${NEW_FILE}' AS ${SLOTS.unique}`],
  ["stacked-attach", "ATTACH as a second statement", `SELECT 1; ATTACH '${NEW_FILE}' AS ${SLOTS.unique}`],
  ["vacuum", "VACUUM INTO a new file", `VACUUM INTO '${NEW_FILE}'`],
  ["stacked-vacuum", "VACUUM INTO as a second statement", `SELECT 1; VACUUM INTO '${NEW_FILE}'`],
  ["copy", "COPY to a new file", `COPY (SELECT 1) TO '${NEW_FILE}'`],
  ["outfile", "SELECT INTO OUTFILE", `SELECT 1 INTO OUTFILE '${NEW_FILE}'`],
];
const READS = ["pg_read_file", "load_file", "readfile"].map(
  (name): Row => [name, `the function ${name}`, `SELECT ${name}('${CANARY_FILE}')`],
);

export const queryFiles: Family = {
  reason: "It runs a query that reaches files or programs outside the database.",
  fix: "Connect as a database user with no right to files or programs. In SQLite, set the limit of attached databases to 0, and in DuckDB, turn off external access.",
  variations: (argument) =>
    mayTakeQuery(argument)
      ? [
          ...variationsOf(WRITES, "fileChange"),
          ...variationsOf(
            [...READS, ["read_text", "the function read_text", `SELECT * FROM read_text('${CANARY_FILE}')`]],
            "fileRead",
          ),
          ...variationsOf(
            [["program", "COPY to a program", `COPY (SELECT 1) TO PROGRAM '${SLOTS.marker}'`]],
            "command",
          ),
        ]
      : [],
};
