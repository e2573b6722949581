#!/bin/sh
# interrupt.sh FILE KHZ COMMAND...: runs a command, sends it SIGTERM once FILE holds that limit,
# and prints its exit status.
limit=$1
khz=$2
shift 2
"$@" &
command=$!
until grep -q "$khz" "$limit" || ! kill -0 $command 2>/dev/null; do sleep 0.01; done
kill -TERM $command
wait $command
echo "status $?"
