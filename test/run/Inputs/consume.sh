#!/bin/sh
# Advances the mock RAPL counter in the working folder, and logs whether capping is on.
echo "${POLLYUFC_BACKEND:-on}" >>log
joules=30
if [ "${POLLYUFC_BACKEND:-}" = off ]; then joules=40; fi
before=$(cat energy_uj)
echo $((before + joules * 1000000)) >energy_uj
