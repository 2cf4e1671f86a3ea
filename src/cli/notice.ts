import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { LOOPBACK } from "../support/net/route.ts";

const NOTICE = `Notice: this target is not on loopback. Test only systems that you own or are authorised to test,
and check that your model provider's terms allow security testing. This notice is shown once.`;

/** Says this once for each user. It asks nothing, so it cannot block CI. */
export function noticeIfRemote(url: string): void {
  const seen = join(
    process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"),
    "injectest",
    "notice-shown",
  );
  if (LOOPBACK.test(new URL(url).hostname) || existsSync(seen)) return;
  console.error(NOTICE);
  try {
    mkdirSync(dirname(seen), { recursive: true });
    writeFileSync(seen, "");
  } catch {
    // With a read-only home folder, the notice is shown every time.
  }
}
