"""An MCP server with one tool, on standard input and output."""

from mcp.server.fastmcp import FastMCP

server = FastMCP("clock")


@server.tool()
def now(city: str) -> str:
    """Tell the time in a city."""
    return f"Noon in {city}"


if __name__ == "__main__":
    server.run()
