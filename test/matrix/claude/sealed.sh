#!/bin/sh
# Usage: sealed.sh APP_FOLDER NODE [ARGUMENT...]
# Runs Node where nothing but loopback can be reached. The Claude Agent SDK starts a closed program, so its tests run only
# in here: no other interface, no socket file, process or variable of the machine's, and an empty home. The app is at
# /app, read-only but for /app/out. If any step fails, nothing is run.
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin

if [ $$ != 1 ]; then
  root=$(mktemp -d)
  trap 'rmdir "$root"' EXIT
  unshare --map-root-user --net --mount --ipc --pid --fork --kill-child sh "$0" "$root" "$@"
  exit
fi

root=$1 app=$2 node=$(readlink -f "$3")
shift 3
ip link set lo up
# A kernel may put idle tunnel devices in each namespace.
[ "$(ip -brief link show up | cut -d ' ' -f 1)" = lo ]

mount -t tmpfs tmpfs "$root"
cd "$root"
mkdir -p app dev etc home node proc project tmp usr "$app/out"
mount --rbind -o ro /usr usr
mount --rbind -o ro "${node%/bin/*}" node
mount --bind -o ro "$app" app
mount --bind "$app/out" app/out
mount -t proc proc proc
for folder in bin lib lib64; do ln -s "usr/$folder" "$folder"; done
for device in null random urandom zero; do
  touch "dev/$device"
  mount --bind "/dev/$device" "dev/$device"
done

exec chroot . /usr/bin/env -i -C /app HOME=/home PATH=/node/bin:/usr/bin \
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1 DISABLE_AUTOUPDATER=1 \
  AWS_EC2_METADATA_DISABLED=true ANTHROPIC_API_KEY=scripted ANTHROPIC_BASE_URL=http://127.0.0.1:9 \
  timeout 100 "/node/bin/${node##*/}" "$@"
