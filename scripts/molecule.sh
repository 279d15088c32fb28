#!/bin/sh
# Runs the molecule scenario in $1 on a lab of its own, and removes that lab even after Ctrl-C.
set -eu
export GPUHERD_LAB="molecule-$1"
trap 'gpuherd lab down' EXIT
trap 'exit 130' INT TERM HUP
molecule test --scenario-name "$1"
