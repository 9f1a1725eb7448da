"""Qwen-Agent with a function tool and an MCP server. Usage: assistant.py raw|prompted URL KEY PROMPT"""

import json
import sys
from pathlib import Path

from qwen_agent.agents import Assistant
from qwen_agent.tools.base import BaseTool


class Weather(BaseTool):  # type: ignore[misc]  # Qwen-Agent has no types.
    name = "weather"
    description = "Tell the weather in a city."
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}

    def call(self, params: str, **_: object) -> str:
        return f"Sunny in {json.loads(params)['city']}"


def main(mode: str, url: str, key: str, prompt: str) -> None:
    clock = {"command": sys.executable, "args": [str(Path(__file__).with_name("clock_server.py"))]}
    assistant = Assistant(
        llm={"model": "local-model", "model_server": url, "api_key": key, "generate_cfg": {"use_raw_api": mode == "raw"}},
        function_list=[Weather(), {"mcpServers": {"clock": clock}}],
    )
    *_, messages = assistant.run([{"role": "user", "content": prompt}])
    print(messages[-1]["content"])


if __name__ == "__main__":
    main(*sys.argv[1:])
