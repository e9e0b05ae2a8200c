#!/bin/sh
# Runs Orthanc as the router, with the config $1. ORBITD_NODES lists each node as HOST:PORT.
set -eu
: "${ORBITD_NODES:?must list the nodes}"
port=$(sed -n 's/.*"HttpPort": *\([0-9]*\).*/\1/p' "$1")

# Debian's Orthanc has no timer for scripts. The loop ends with Orthanc, which takes over this PID.
while sleep 1 && kill -0 $$ 2> /dev/null; do
    curl --silent --noproxy '*' --data 'Forward()' "http://127.0.0.1:$port/tools/execute-script" || :
done &
TCP_NODELAY=1 exec /usr/sbin/Orthanc "$1"
