import fc from "fast-check";
import { expect, test } from "vitest";
import { createDefuser } from "../../src/support/text/log-commands.ts";

const pieces = fc.array(
  fc.constantFrom("#", "##", "vso", "VSO", "[", ":", "::", " ", " ".repeat(20), "\n", "\r", "a"),
  {
    size: "medium",
  },
);

test("no log command survives, however the text is cut", () => {
  fc.assert(
    fc.property(pieces, (parts) => {
      const text = parts.map(createDefuser()).join("");
      expect(text).not.toMatch(/##(vso)?\[|^\s*::/im);
      expect(text.replaceAll("\\u005b", "[").replaceAll("\\u003a", ":")).toBe(parts.join(""));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("ordinary text is left alone", () => {
  const text = "## Title [a]\nstd::vector at http://[::1]/";
  expect(createDefuser()(text)).toBe(text);
});
