# The programs that Rouse may start: rouse serve --config examples/rouse.yaml
# Relative paths start at this file's folder.
tool_servers:
  # MCP's demonstration server. A real CI doctor needs one that reads job logs, with its token under pass_env.
  everything:
    command: ./node_modules/.bin/mcp-server-everything
    args: [stdio]

agents:
  # Any program that speaks the Agent Client Protocol on its standard input and output.
  coder:
    command: my-coding-agent
    env:
      NO_COLOR: 1
