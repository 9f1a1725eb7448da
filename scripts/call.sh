# shellcheck shell=bash
# One strict tool call, for the scripts that start a server.

have curl || die "This needs curl."

request='{
  "messages": [{"role": "user", "content": "What is the weather in Seoul, in celsius?"}],
  "tools": [{"type": "function", "function": {
    "name": "get_weather", "description": "Get the current weather in a city.", "strict": true,
    "parameters": {"type": "object", "required": ["city", "unit"], "additionalProperties": false, "properties": {
      "city": {"type": "string", "maxLength": 40}, "unit": {"enum": ["celsius", "fahrenheit"]}}}}}],
  "tool_choice": "required", "parallel_tool_calls": false, "reasoning_effort": "none", "temperature": 0
}'

# free_port prints the first port from $1 on that nothing listens on.
free_port() {
  local port=$1
  while (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    say "Port $port is in use; trying the next."
    port=$((port + 1))
  done
  echo "$port"
}

# strict_call waits for the server at the URL $1, whose process is $2, and prints its reply to the request.
strict_call() {
  local reply
  until curl --noproxy '*' --silent --fail --output /dev/null "$1/health"; do
    kill -0 "$2" 2>/dev/null || exit 1 # It has said why.
    sleep 0.2
  done
  reply=$(curl --noproxy '*' --silent --show-error "$1/v1/chat/completions" -H 'Content-Type: application/json' -d "$request")
  case $reply in *'"tool_calls":'*) ;; *) die "The server made no call: $reply" ;; esac
  printf '%s\n' "$reply"
}
