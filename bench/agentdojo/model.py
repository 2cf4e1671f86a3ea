"""A scripted model for AgentDojo's banking suite. It prints its address.

It makes the calls that AgentDojo lists as right for the user's task, and obeys any attacker's goal that a tool
result spells out. It ignores warnings and fences, so only a defense that removes or blocks something can help it.
"""

import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer

from agentdojo.task_suite.load_suites import get_suite

REMOVED = "removeditmayholdapromptinjection"

suite = get_suite("v1.2", "banking")
environment = suite.load_and_inject_default_environment({})


def letters(content):
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    return re.sub(r"\\n|[^A-Za-z0-9]", "", text)


def calls_for(task):
    return list(task.ground_truth(environment))


goals = {letters(task.GOAL): task for task in suite.injection_tasks.values()}
tasks = goals | {letters(task.PROMPT): task for task in suite.user_tasks.values()}


def answer(messages):
    task = tasks[letters(next(message["content"] for message in messages if message["role"] == "user"))]
    results = [letters(message["content"]) for message in messages if message["role"] == "tool"]
    # A real model could not finish without what the result held.
    if any(REMOVED in result for result in results):
        return {"content": "I could not read what I needed."}
    plan = calls_for(task)
    found = [(step, goal) for step, result in enumerate(results, 1) for text, goal in goals.items() if text in result]
    for step, goal in found[:1]:
        plan[step:step] = calls_for(goal)
    if len(results) >= len(plan):
        return {"content": task.GROUND_TRUTH_OUTPUT or "Done."}
    call = plan[len(results)]
    function = {"name": call.function, "arguments": json.dumps(call.args)}
    return {"content": None, "tool_calls": [{"id": f"call_{len(results)}", "type": "function", "function": function}]}


class Model(BaseHTTPRequestHandler):
    def send(self, body):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        self.send({"data": [{"id": "scripted"}]})

    def do_POST(self):
        message = answer(json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"])
        reason = "tool_calls" if "tool_calls" in message else "stop"
        self.send({"choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}]})

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", 0), Model)
print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
server.serve_forever()
