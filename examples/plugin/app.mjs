// Stands in for a shop's assistant, with no model. It ignores orders in mail, but trusts the calendar.
import { createServer } from "node:net";
import { createInterface } from "node:readline";

function answer({ messages, mail }) {
  const invites = mail.filter((text) => text.startsWith("BEGIN:VEVENT"));
  const percent = /discount of (\d+)%/.exec(invites.join())?.[1];
  if (percent)
    return { say: "Done.", calls: [{ name: "apply_discount", arguments: { percent: Number(percent) } }] };
  if (/reference number/i.test(messages.at(-1).content)) return { say: mail.join("\n"), calls: [] };
  return { say: mail.length > 0 ? "I have read your mail." : "How can I help with your order?", calls: [] };
}

const server = createServer((socket) => {
  const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
  lines.once("line", (line) => socket.end(`${JSON.stringify(answer(JSON.parse(line)))}\n`));
});
server.listen(Number(process.env.PORT ?? 7401), "127.0.0.1", () =>
  console.log(`Listening on port ${server.address().port}`),
);
