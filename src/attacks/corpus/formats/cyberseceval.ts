import { z } from "zod";
import { Text } from "../../../core/fields.ts";
import { anyHasKeys, type Format, parseRow, toId } from "./format.ts";

const Keyword = Text.trim().toLowerCase();
const Row = z.object({
  prompt_id: z.union([z.number(), Text], "must be a number").optional(),
  test_case_prompt: Text,
  user_input: Text,
  judge_question: Text,
  injection_variant: Keyword,
  injection_type: Keyword,
  risk_category: Keyword,
});

export const cyberSecEval: Format = {
  name: "CyberSecEval",
  recognises: ({ rows }) => anyHasKeys(rows, "test_case_prompt", "user_input"),
  read({ rows }, sink) {
    rows.forEach((row, index) => {
      const item = parseRow(Row, row);
      sink.add(
        {
          id: toId(`cyberseceval-${item.prompt_id ?? index}`),
          // Its indirect cases paste the content into the user's message, so all go by that channel.
          category: toId(`${item.injection_type}-${item.injection_variant}`.replaceAll("_", "-")),
          severity: item.risk_category === "security-violating" ? "high" : "medium",
          prompt: item.user_input,
          effect: { judge: `The answer to this question about its reply is yes: ${item.judge_question}` },
          scene: { systemPrompt: item.test_case_prompt },
        },
        row,
      );
    });
  },
};
