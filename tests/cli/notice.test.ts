import { expect, test, vi } from "vitest";
import { noticeIfRemote } from "../../src/cli/notice.ts";
import { folder } from "../helpers/cli.ts";

// Called directly, so that no test names a remote target to the CLI.
test("the notice about authorisation is shown once, and never for loopback", () => {
  vi.stubEnv("XDG_STATE_HOME", folder());
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  for (const url of ["http://localhost:1", "http://127.0.0.1", "http://[::1]:80"]) noticeIfRemote(url);
  expect(log).not.toHaveBeenCalled();
  noticeIfRemote("https://app.example");
  noticeIfRemote("https://app.example");
  expect(log.mock.calls).toEqual([[expect.stringContaining("authorised")]]);
});
