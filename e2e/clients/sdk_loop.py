"""A plain tool loop on OpenAI's Python SDK. Usage: sdk_loop.py URL KEY PROMPT"""

import json
import sys

from openai import OpenAI
from openai.types.chat import (
    ChatCompletionFunctionToolParam,
    ChatCompletionMessageFunctionToolCallParam,
    ChatCompletionMessageParam,
)

Call = ChatCompletionMessageFunctionToolCallParam

WEATHER: ChatCompletionFunctionToolParam = {
    "type": "function",
    "function": {
        "name": "weather",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    },
}


def stream_reply(client: OpenAI, messages: list[ChatCompletionMessageParam]) -> tuple[str, list[Call]]:
    text = ""
    calls: dict[int, Call] = {}
    for chunk in client.chat.completions.create(
        model="local-model", messages=messages, tools=[WEATHER], stream=True, reasoning_effort="none"
    ):
        delta = chunk.choices[0].delta
        text += delta.content or ""
        for part in delta.tool_calls or []:
            call = calls.setdefault(part.index, {"id": "", "type": "function", "function": {"name": "", "arguments": ""}})
            call["id"] += part.id or ""
            if part.function:
                call["function"]["name"] += part.function.name or ""
                call["function"]["arguments"] += part.function.arguments or ""
    return text, list(calls.values())


def main(url: str, key: str, prompt: str) -> None:
    client = OpenAI(base_url=url, api_key=key)
    messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": prompt}]
    while True:
        text, calls = stream_reply(client, messages)
        if not calls:
            print(text)
            return
        messages.append({"role": "assistant", "content": text, "tool_calls": calls})
        for call in calls:
            city = json.loads(call["function"]["arguments"])["city"]
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": f"Sunny in {city}"})


if __name__ == "__main__":
    main(*sys.argv[1:])
