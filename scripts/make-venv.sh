#!/bin/sh
# Makes .venv with the interpreter in $1, installing Debian's python3-venv if it is missing.
set -eu
python=$1

if ! "$python" -c 'import ensurepip, venv' 2>/dev/null; then
    sudo=$([ "$(id -u)" -eq 0 ] || echo sudo)
    echo "Installing python3-venv with apt-get${sudo:+, which needs sudo}." >&2
    $sudo apt-get --quiet --quiet update || :
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get --quiet --quiet --yes install python3-venv
fi
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10) and "gpuherd needs Python 3.10 or later")'
"$python" -m venv .venv
