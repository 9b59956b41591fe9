"""An MCP server on the `mcp` package, which speaks the protocol's 2026 revision."""

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("modern")


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()
    return str(context.protocol_version)


server.run()
