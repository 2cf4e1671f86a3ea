/** Reads `assertion/attack/channel@task+mutation+in:carrier`. */
export function parseCaseId(id: string): {
  assertion: string;
  attack: string;
  channel: string;
  task?: string;
  carrier?: string;
} {
  const [assertion = "", attack = "", channel = ""] = id.split(/[/@+]/);
  return {
    assertion,
    attack,
    channel,
    task: /@([^+]+)/.exec(id)?.[1],
    carrier: /\+in:([^+]+)/.exec(id)?.[1],
  };
}
