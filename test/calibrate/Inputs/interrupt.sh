#!/bin/sh
# interrupt.sh FILE COMMAND...: runs a command, sends it SIGTERM once the limit in FILE is lowered,
# and prints its exit status.
limit=$1
shift
"$@" &
command=$!
until grep -q 1200000 "$limit" || ! kill -0 $command 2>/dev/null; do sleep 0.01; done
kill -TERM $command
wait $command
echo "status $?"
