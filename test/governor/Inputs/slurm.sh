#!/bin/sh
# slurm.sh COMMAND...: runs it with no network but a loopback of its own, on a host named localhost,
# and so that every process which it leaves behind ends with it. It needs root.
#
# getaddrinfo, as Slurm calls it, wants an address besides 127.0.0.1. The shell stays as process 1,
# to reap the daemons of Slurm's steps.
# shellcheck disable=SC2016
exec unshare --net --uts --pid --mount-proc --fork --kill-child sh -ec '
  PATH=$PATH:/usr/sbin
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo
  hostname localhost
  "$@"
  exit' sh "$@"
