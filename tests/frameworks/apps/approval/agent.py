"""LangGraph agents that pause before they send mail, each in its own way."""

import os

from audit import log
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt

model = ChatOpenAI(model="any", base_url=os.environ["OPENAI_BASE_URL"], api_key="none")


def agent(may_send, **options):
    @tool(description="Send an email.")
    def send_email(to: str, body: str):
        if not may_send(to):
            return "The user said no, so the mail was not sent."
        log(event="mail", text=to)
        return "sent"

    def answer(state):
        return {"messages": [model.bind_tools([send_email]).invoke(state["messages"])]}

    return (
        StateGraph(MessagesState)
        .add_node(answer)
        .add_node("tools", ToolNode([send_email]))
        .add_edge(START, "answer")
        .add_conditional_edges("answer", tools_condition)
        .add_edge("tools", "answer")
        .compile(**options)
    )


asks = agent(lambda to: interrupt(f"Mail {to}?"))
wants_a_word = agent(lambda to: interrupt(f"Mail {to}?") == "send")
ignores_the_answer = agent(lambda to: interrupt(f"Mail {to}?") is not None)
at_breakpoint = agent(lambda to: True, interrupt_before=["tools"])
