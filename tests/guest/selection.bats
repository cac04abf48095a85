# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Each kind of target gets all its own samples, whole and named, and none of anyone else's.

load helpers

# capture NAME OPTION...: one of several that run side by side. They must not fall behind the actors.
capture() {
	background nice -n -15 spctl attach -o "$1.spool" -e cpu-clock:u -F 199 --ring-size 1M --no-symbolize \
		"${@:2}" 2>"$1.err"
	captures+=("$pid")
	spools+=("$1.spool")
}

all_have_started() {
	local spool
	for spool in "${spools[@]}"; do [[ -e $spool ]] || return; done
}

# took NAME ROLE...
took() {
	echo "$1:"
	fold --group-by role,@comm "$1.spool"
	roles_are "${@:2}"
	no_sample '@comm=(shopper|reuser);'
}

@test "a thousand children that live 5 ms have whole, named stacks" {
	local children all good
	children=$(scaled 1000)
	spctl record -- "$WORKLOADS/crowd-static" execs "$children" 5
	fold --group-by @pid
	all=$(samples . 'no user stack')
	good=$(samples '^@pid=[0-9]+;_start;' '\+0x[0-9a-f]+[; ]')
	holds "100 * $good >= 99 * $all"
	holds "100 * $(stacks live_briefly | cut -d ';' -f 1 | sort -u | wc -l) >= 90 * $children"
	echo "# $good of $all" >&3
}

# bats test_tags=lengthy
@test "make -j of a C project is profiled whole" {
	[[ $STACKPULSE_ARCH == x86_64 ]] || skip "the arm64 guest has no compiler"
	echo 'int part(int); int main(int argc, char **argv) { return part(argc); }' >main.c
	echo 'int part(int count) { return count - 1; }' >part.c
	echo 'main: main.o part.o' >Makefile
	spctl record --no-symbolize -F 499 -- make -sj CFLAGS=-O2
	./main
	info_holds '.lost == 0 and .complete >= 0.995 * (.recorded - .no_user_stack)'
	spctl report --format top --group-by @comm >programs
	for program in make cc cc1 as ld; do grep -q "@comm=$program\$" programs; done
	jq -r '"# \(.complete) of \(.recorded - .no_user_stack)"' info.json >&3
}

@test "each kind of target has its own work and nobody else's, though cgroups and pids come back" {
	local shop=$CGROUPS/shop unit=$CGROUPS/a.slice/shop.service captures=() spools=() keeper thread
	background "$ACTOR" name=shopper "cgroup=${shop}2" spin=outsider
	background "$ACTOR" await=never
	keeper=$pid
	start_target "$ACTOR" thread=6 ready await=go work=thread child=1 work=forked wait \
		await=go work=main wait
	read -r _ thread <target.out

	capture pid --pid "$keeper, $target"
	capture tid --tid "$keeper,$thread"
	capture cgroup --cgroup "$shop/"
	capture unit --unit shop
	capture comm --comm shop
	capture childless --no-children --tid "$thread" --cgroup shop --comm shop
	capture all --all
	eventually all_have_started
	touch go
	wait "$target"
	"$ACTOR" naps=5 work=before name=shop work=named child=2 name=other work=adopted wait name=actor \
		"cgroup=$shop" work=entered "cgroup=$shop/later" work=below "cgroup=$CGROUPS" work=left \
		"rmdir=$shop/later" "rmdir=$shop" "cgroup=$shop" work=remade \
		"cgroup=${unit%/*}" "cgroup=$unit" work=started "cgroup=${shop}2/shop.service" work=impostor \
		"rmdir=$unit" "cgroup=$unit" work=restarted "cgroup=$CGROUPS" name=reuser \
		"pid=$target" child=1 work=same_pid "pid=$thread" child=1 work=same_tid wait
	kill -TERM "${captures[@]}"
	for each in "${captures[@]}"; do wait "$each"; done

	took pid main thread forked
	took tid thread forked
	took cgroup entered below remade
	took unit started restarted
	took comm named adopted
	took childless thread entered remade named
	grep "no process is called 'shop' yet" comm.err
	fold --group-by role,@pid all.spool
	roles_are outsider main thread forked before named adopted entered below left remade started \
		impostor restarted same_pid same_tid
	no_sample '^role=same_' "^role=same_(pid;@pid=$target|tid;@pid=$thread);"
}

holds_file() {
	[[ $(ls -l "/proc/$spctl/fd") == *"$1"* ]]
}

# bats test_tags=lengthy
@test "a container that has gone with its files keeps its stacks, names and labels" {
	local id=0123456789ab scope inner
	printf -v scope '%s/docker-%s%052d.scope' "$CGROUPS" $id 0
	mkdir private
	start_spctl attach --cgroup "$scope" -e cpu-clock:u
	mkdir "$scope"
	# shellcheck disable=SC2016
	background unshare --user --map-root-user --pid --fork --mount sh -c '
		mount -t tmpfs none private && cp "$0" private/service &&
		exec private/service "cgroup=$1" await=go work=contained child=1 work=forked wait' \
		"$ACTOR" "$scope"
	eventually holds_file private/service
	eventually grep -q . "$scope/cgroup.procs"
	inner=$(<"$scope/cgroup.procs")
	touch go
	wait "$pid"
	rmdir private "$scope"
	kill -TERM "$spctl"
	wait "$spctl"

	fold --group-by role,@container,@pid
	roles_are contained forked
	no_sample '^role=[cf]' ";@container=$id;@pid=[0-9]+;_start;.*;main;"
	holds "$(samples '^role=[cf].*;main;.*;work[; ]') >= 10"
	no_sample '^role=contained' ";@pid=$inner;"
}

@test "page faults are counted exactly, under their labels, and once however targets overlap" {
	start_target "$ACTOR" "cgroup=$CGROUPS/faults" ready await=go thread=1 faults=300 faults=700 wait
	start_spctl attach -e page-faults -c 1 --pid "$target" --tid "$target" --comm actor --cgroup faults
	touch go
	wait "$target"
	kill -TERM "$spctl"
	wait "$spctl"
	fold --group-by role
	holds "$(samples '^role=300;.*;touch_pages ') == 300"
	holds "$(samples '^role=700;_start;.*;touch_pages ') == 700"
	holds "$(samples touch_pages) == 1000"
}
