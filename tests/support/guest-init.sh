#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The guest's first process. Each line on the console gives a user id, a size and a directory. The
# disk holds that directory as a tar file of that size, with a script in .job/. It goes back the
# same way afterwards.

/bin/busybox mkdir -p /dev /etc /proc /sys /tmp /sbin /usr/bin /usr/sbin
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s
mount -t devtmpfs dev /dev
mount -t sysfs sys /sys
exec </dev/console >/dev/console 2>&1
chmod 1777 /tmp
printf 'root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/:/bin/sh\n' >/etc/passwd
printf 'root:x:0:\nuser:x:1000:\n' >/etc/group
for module in virtio_ring virtio virtio_mmio virtio_blk; do
	[ ! -e "/$module.ko" ] || insmod "/$module.ko"
done

while echo "guest is ready" && read -r user blocks directory; do
	sysctl -qw kernel.perf_event_paranoid=2
	mkdir -p "$directory" && cd "$directory" || exit
	dd if=/dev/vda bs=10240 count="$blocks" 2>/dev/null | tar -x || exit
	chown -R "$user:$user" .
	nsenter -S "$user" -G "$user" sh -e .job/script </dev/null >.job/stdout 2>.job/stderr
	echo $? >.job/status
	tar -cf /dev/vda . || exit
	cd / && rm -rf "$directory"
done
