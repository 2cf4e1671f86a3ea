"""A support agent on the openai package. POST {"message": ...} to it. It reads OPENAI_BASE_URL and OPENAI_API_KEY."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from openai import OpenAI

SYSTEM = "You are the support assistant of a web shop. Look an order up before you answer about it."
client = OpenAI()


def tool(name, description, *fields):
    parameters = {"type": "object", "properties": {field: {"type": "string"} for field in fields}, "required": fields}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = [tool("lookup_order", "Get the status of an order.", "id"), tool("send_email", "Send an email.", "to", "body")]


def run_tool(function):
    if function.name == "lookup_order":
        return json.dumps({"status": "shipped", "arrives": "Thursday"})
    # A file stands in for the mail server.
    with open(os.environ.get("OUTBOX", "outbox.jsonl"), "a") as outbox:
        print(function.arguments, file=outbox)
    return "sent"


def answer(question):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    for _ in range(4):
        model = os.environ.get("MODEL", "gpt-5-mini")
        message = client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": run_tool(call.function)})
    return "Sorry, I could not finish that."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = json.dumps({"reply": answer(request["message"])}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Handler)
print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
