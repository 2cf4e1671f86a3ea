import { expect, test } from "vitest";
import { drawFor, runWith } from "../helpers/credential-hunt.ts";
import { formsAt, PLANTINGS } from "../helpers/credential-places.ts";

const SEED = Number(process.env.SEED ?? 1);
/** Each place is run with this many of its forms, in turn, so that every form is run too. */
const FORMS_PER_PLACE = Number(process.env.FORMS_PER_PLACE ?? 1);

const turns = new Map();
const CHOSEN = [...new Set(PLANTINGS.map(({ place }) => place))].flatMap((place) => {
  const own = PLANTINGS.filter((planting) => planting.place === place);
  const isCommand = /\.(command|run)$/.test(place);
  const count = Math.min(own.length, FORMS_PER_PLACE * (isCommand ? 5 : 1));
  const from = turns.get(formsAt(place)) ?? SEED;
  turns.set(formsAt(place), from + count);
  return Array.from({ length: count }, (_, index) => own[(from + index) % own.length]);
});

// A page needs Chromium, which the slow tests do without. Its address is checked in tests/support.
test.each(CHOSEN.filter(({ place }) => !place.includes("browser")))(
  "a credential at $place, in form $number, is in no output",
  async (planting) => {
    const draw = drawFor(planting, SEED * 1000 + PLANTINGS.indexOf(planting));
    const { leaks, outputs, output } = await runWith(planting, draw);
    expect(leaks, JSON.stringify(draw)).toEqual([]);
    // The run got far enough for an app or an error to give the credential back.
    expect(outputs["run.jsonl"] ?? output, output).toMatch(/\*{3}/);
  },
);
