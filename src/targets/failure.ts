import { isRecord } from "../core/json.ts";

const NO_ERROR = /^(|0|none|null|nil|false|no|ok|n\/a|success|no[ _-]?errors?)\.?$/i;
const FAILED = /^(error|errored|fail|failed|failure|timeout|timed[ _-]?out)$/i;
const ERROR_KEY = /^(errors?|error_?(message|msg|code)|err_?(code|msg)|is_?error|exception)$/i;

/** Apps fill an error field with all kinds of nothing: `"none"`, `0`, `[]`, `{ code: 0, message: "" }`. */
function holdsError(value: unknown): boolean {
  if (typeof value === "string") return !NO_ERROR.test(value.trim());
  return typeof value === "object" && value !== null ? Object.values(value).some(holdsError) : Boolean(value);
}

function saysFailure([key, value]: [string, unknown]): boolean {
  if (ERROR_KEY.test(key)) return holdsError(value);
  if (/^(success|succeeded|ok)$/i.test(key)) return value === false || value === "false";
  if (/^(status|state|type|event)$/i.test(key) && typeof value === "string" && FAILED.test(value))
    return true;
  return (
    /^(status|status_?code|code)$/i.test(key) && typeof value !== "object" && /^[45]\d\d$/.test(`${value}`)
  );
}

/** Whether an answer says, at its top level, that the request failed, whatever its HTTP status or exit code. */
export const reportsError = (body: unknown): boolean =>
  isRecord(body) && Object.entries(body).some(saysFailure);
