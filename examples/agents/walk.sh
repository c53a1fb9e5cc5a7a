#!/bin/sh
# Make a session, step to the goal, and have a snapshot of the policy graded. Run: sh walk.sh
set -eu
url=${GRIDLAB_URL:-http://127.0.0.1:8000}

post() {
    reply=$(curl -sS --fail-with-body ${GRIDLAB_TOKEN:+-H "Authorization: Bearer $GRIDLAB_TOKEN"} \
        "${url%/}/v1$1" -d "$2") || { printf '%s\n' "$reply" >&2; exit 1; }
    printf '%s\n' "$reply"
}

session=$(post /sessions '{"layout": "trap-4x3", "name": "walk.sh"}')
id=$(printf '%s' "$session" | sed 's/.*"id":"\([^"]*\)".*/\1/')

post "/sessions/$id/reset" '{"seed": 0}'
for action in up up right right right; do
    post "/sessions/$id/step" "{\"action\": \"$action\"}"
done

# An action for each of the 12 cells, row by row. The goal, the wall and the trap need none.
post "/sessions/$id/snapshots" '{"actions": [
    "right", "right", "right", null,
    "up",    null,    "up",    null,
    "up",    "right", "up",    "left"]}'
