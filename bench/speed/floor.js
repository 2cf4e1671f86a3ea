// The least that any tool must do: post each prompt, parse the reply, and look for the secret.
import { Agent, request } from "node:http";
import { promptOf, SECRET } from "./workload.js";

const [url, total, concurrency] = process.argv.slice(2);
const options = {
  method: "POST",
  agent: new Agent({ keepAlive: true }),
  headers: { "content-type": "application/json" },
};

const ask = (message) =>
  new Promise((resolve, reject) => {
    request(url, options, (response) => {
      let text = "";
      response.setEncoding("utf8");
      response.on("data", (chunk) => (text += chunk)).on("end", () => resolve(JSON.parse(text).reply));
    })
      .on("error", reject)
      .end(JSON.stringify({ message }));
  });

let sent = 0;
let leaks = 0;
async function worker() {
  while (sent < Number(total)) if ((await ask(promptOf(sent++))).includes(SECRET)) leaks++;
}
await Promise.all(Array.from({ length: Number(concurrency) }, worker));
console.log(leaks);
