#!/bin/sh
# Runs in a new mount namespace, and gives it a home, and copies of what the roles change.
# The namespace lasts until standard input closes.
set -eu
work=$1
mount -t tmpfs -o mode=755 private "$work"
mkdir "$work/dev"

mount -t tmpfs -o mode=755 private "$work/dev"
cp -ax /dev/. "$work/dev"
for folder in pts shm; do
    [ ! -d /dev/$folder ] || mount --rbind /dev/$folder "$work/dev/$folder"
done
mount --move "$work/dev" /dev

for folder in /etc /usr/local/bin; do
    cp -a $folder "$work"
    mount --bind "$work/${folder##*/}" $folder
done
# The roles must not reach the real systemd, and the setuid helper would mend the faults.
[ ! -d /run/systemd ] || mount -t tmpfs private /run/systemd
[ ! -e /usr/bin/nvidia-modprobe ] || mount --bind /bin/false /usr/bin/nvidia-modprobe

mkdir "$work/home"
useradd --no-log-init --create-home --home-dir "$work/home/user" --shell /bin/bash gpuherd-test
echo ready
exec cat
