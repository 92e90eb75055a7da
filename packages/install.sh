#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: packages/install.sh [--list] CLASS...
#
# Installs the missing Debian packages of each class. A class is a folder here, with a list per
# topic. --list prints all of their names instead.
set -euo pipefail

listed() {
	(cd "$(dirname "$0")" && for class; do sed 's/#.*//' "$class"/*; done) | xargs -n1 | sort -u
}

# Names that installed packages provide count too.
installed() {
	dpkg-query --show --showformat='${db:Status-Status} ${Package},${Provides}\n' |
		sed -n 's/^installed //p' | sed 's/ *([^)]*)//g; s/, */\n/g' | sort -u
}

if [ "$1" = --list ]; then
	listed "${@:2}"
	exit
fi

if ! grep -qsx 'ID=debian' /etc/os-release; then
	echo "This is not Debian, so nothing is installed. Have the equivalents of:" >&2
	listed "$@" | xargs | fold -s >&2
	exit
fi

mapfile -t missing < <(comm -23 <(listed "$@") <(installed))
[ ${#missing[@]} -gt 0 ] || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if [ "$(id -u)" != 0 ]; then
	if ! command -v sudo >/dev/null; then
		echo "Packages are missing and there is no sudo. As root, run:" >&2
		echo "  apt-get install --no-install-recommends ${missing[*]}" >&2
		exit 1
	fi
	apt=(sudo "${apt[@]}")
fi

echo "Installing ${missing[*]}" >&2
# An unrelated source that is down must not stop us: the install fails if ours is.
"${apt[@]}" update || true
"${apt[@]}" install --yes --no-install-recommends --no-remove "${missing[@]}" >/dev/null
