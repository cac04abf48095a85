# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Who is sampled.

load helpers

# profile_family 'WORKLOAD ARGUMENT' SPCTL-OPTION...
profile_family() {
	mkfifo go
	exec 4<>go
	# shellcheck disable=SC2016
	start_target sh -c 'exec "$0" $1 <go' "$WORKLOADS/family" "$1"
	start_spctl attach --pid "$target" -e cpu-clock:u --no-symbolize "${@:2}"
	echo >&4
	# It would exit with 3 had it been signalled, or stopped and continued.
	wait "$target"
	wait "$spctl"
	fold --group-by role
}

is_sampled() {
	holds "$(samples "^role=$1;.*;$1;burn_for") > 30"
	no_sample ";$1;burn_for" "^role=$1;"
	no_sample 'incomplete.*;burn[; ]'
}

@test "attach takes threads and children, present and future, and sends no signal" {
	profile_family ''
	for member in early_thread late_thread early_child late_child; do is_sampled $member; done
}

@test "--no-children leaves out children, but not threads" {
	profile_family '' --no-children
	is_sampled early_thread
	is_sampled late_thread
	no_sample '(early|late)_child'
}

@test "a process whose main thread has exited is profiled" {
	profile_family leaderless
	for member in early_thread late_thread early_child late_child; do is_sampled $member; done
}

@test "an exec from another thread is followed, and so are a title and a cgroup that change" {
	local slice=$CGROUPS/db.slice
	spctl record -e cpu-clock:u -F 499 -- "$ACTOR" work=first thread=9 exec 'title=db: alice' naps=3 \
		work=alice "cgroup=$slice" "cgroup=$slice/db.service" 'title=db: bob' naps=3 work=bob wait
	fold --group-by role,@cmdline,@cgroup,@unit,@container
	roles_are first alice bob
	no_sample '^role=first;' "^role=first;@cmdline=$ACTOR work=first thread=9 exec "
	no_sample '^role=alice;' '^role=alice;@cmdline=db: alice;@cgroup=/;@unit=\(none\);@container=\(none\);_start;'
	no_sample '^role=bob;' '^role=bob;@cmdline=db: bob;@cgroup=/db.slice/db.service;@unit=db.service;'
}

@test "status shows each capture with its owner, event, counters and tree of targets" {
	local thread
	start_target "$ACTOR" "cgroup=$CGROUPS/seen" child=2 $'name=\e[2J' await=never \
		thread=2 ready spin=busy wait
	read -r _ thread <target.out
	start_spctl attach --cgroup seen --tid "$thread" --unit absent -e cpu-clock:u -F 100 --no-symbolize
	grep -Fx "spctl: warning: no process is in the unit 'absent' yet; any that comes will be profiled" spctl.err
	sleep 0.3
	spctl status --json >status.json
	run -0 spctl status
	echo 1 >"$CGROUPS/seen/cgroup.kill"

	[[ $output == "Module $(</sys/module/stackpulse/version), with 1 capture"*"running, opened by spctl (pid $spctl)
  cpu-clock:u, with a period of 10000000
  taken "*"
  cgroup /seen
    process $target actor
      "*'\x1b[2J'*"
  unit absent.service" ]]
	jq -e --argjson ids "[$spctl, $target, $thread]" '.captures[0] |
		.state == "running" and .taken > 0 and .taken == .recorded + .lost and
		[.targets[].name] == ["/seen", "absent.service"] and
		[.owner, (.targets[0].targets[0] | .id, (.targets[] | select(.kind == "thread").id))] == $ids' status.json
}

@test "a container's program that has exited unseen is found through its parent" {
	mkdir private
	mkfifo go
	exec 4<>go
	# shellcheck disable=SC2016
	start_target unshare --mount sh -c 'mount -t tmpfs none private && cp "$0" private/brief &&
		echo ready && read -r _ <go && private/brief work= && echo over && read -r _ <go' "$ACTOR"
	start_spctl attach --pid "$target" -e cpu-clock:u
	kill -STOP "$spctl"
	echo >&4
	eventually grep -q over target.out
	kill -TERM "$spctl"
	kill -CONT "$spctl"
	wait "$spctl"
	fold
	holds "$(samples '^_start;.*;work;') > 5"
}

@test "a program that overlayfs has copied up keeps its stacks, names and labels" {
	mkdir layers
	# shellcheck disable=SC2016
	start_target unshare --mount sh -c 'go=$PWD/go && mount -t tmpfs none layers && cd layers &&
		mkdir image upper work root && cp "$0" image/early && cp "$0" image/late &&
		mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work none root &&
		chmod 700 root/early root/late &&
		root/early ready "await=$go" work=early && root/late work=late' "$ACTOR"
	start_spctl attach --pid "$target" -e cpu-clock:u
	touch go
	wait "$target"
	wait "$spctl"
	fold --group-by role
	holds "$(samples '^role=early;_start;.*;work;') > 5"
	holds "$(samples '^role=(late|.unknown.);_start;.*;work;') > 5"
	no_sample 'file unreadable'
}

@test "spctl in a pid namespace sees only that namespace, by its own pids" {
	start_target "$ACTOR" name=outsider ready spin=outsider
	# shellcheck disable=SC2016
	unshare -pf --mount-proc sh -c '
		"$0" await=stackpulse.spool work=inside &
		echo $! >inner
		spctl attach --all -e cpu-clock:u -F 499 --no-symbolize &
		wait "$(cat inner)" && kill $! && wait $!' "$ACTOR"
	fold --group-by role,@pid,@comm
	roles_are inside
	no_sample '^role=inside;' "^role=inside;@pid=$(<inner);@comm=actor;_start;.*;main;"
	no_sample 'outsider|@pid=0;'
}

@test "--user runs the command unprivileged, and the files are those of sudo's caller" {
	chmod 777 .
	cp "$ACTOR" .
	# shellcheck disable=SC2016
	run -0 --separate-stderr env SUDO_UID=1234 SUDO_GID=567 spctl record --user nobody \
		-e cpu-clock:u -o cpu.folded -- sh -c 'echo "$(id) $USER"; exec ./actor work=unprivileged'
	[[ $output == 'uid=65534(nobody) gid=65534(nogroup) groups=65534(nogroup) nobody' ]]
	[[ $(stat -c %u:%g:%a cpu.*) == $'1234:567:600\n1234:567:600' ]]
	fold --group-by role cpu.spool
	roles_are unprivileged
}

@test "lost mapping records cost names and whole stacks, but only for a while" {
	check_lost_mappings -e cpu-clock:u
}

@test "a CPU that was offline at the start is sampled, with the mappings made there" {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	mkfifo go
	# shellcheck disable=SC2016
	start_spctl record --no-symbolize -- sh -c 'read -r _ <go; exec taskset -c 1 "$0" inlined 1000' \
		"$WORKLOADS/stacks" || true
	echo 1 >/sys/devices/system/cpu/cpu1/online
	echo >go
	wait "$spctl"
	fold --group-by @cpu
	holds "$(samples '^@cpu=1;_start;.*;run_inlined;') > 100"
}
