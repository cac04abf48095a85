# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2034,SC2016
# Profiles of servers that nobody changed, against their own statistics. Each secret is hunter2.

load ../guest/helpers
load servers

# The servers' clocks also run while the emulator or a neighbour has the CPU. This many points are
# allowed for that, beside four standard errors.
SLACK=8
BENCH=(pgbench -n -f "$BATS_TEST_DIRNAME/servers/queries.sql")

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	started=()
	make_home
}

teardown() {
	stop_postgres
	end_started
	remove_home
}

stop_spctl() {
	kill -TERM "$spctl"
	wait "$spctl" || { cat spctl.err && return 1; }
}

# agrees KEY: the file `account` has lines of "TIME<tab>VALUE", which are the three values of KEY.
agrees() {
	fold --group-by "$@"
	awk -F '\t' -v key="$1" -v slack=$SLACK 'FNR == NR { time[key "=" $2] = $1; all_time += $1; next }
		{ value = substr($0, 1, index($0, ";") - 1); words = split($0, word, " ") }
		value in time { count[value] += word[words]; all += word[words] }
		END {
			for (value in time) {
				own = time[value] / all_time
				share = count[value] / all
				error = sqrt(own * (1 - own) / all)
				printf "# %.1f%% of %d samples, by its own account %.1f%% (error %.1f): %s\n",
					100 * share, all, 100 * own, 100 * error, value
				wrong += (share - own) ^ 2 > (4 * error + slack / 100) ^ 2 || !count[value]
				values++
			}
			exit wrong || values != 3 || all < 100
		}' account folded >&3 || { cut -d ';' -f 1 folded | sort | uniq -c && return 1; }
}

# runs_only FUNCTION VALUE: unlike a share, this holds for each sample, however busy the host is.
runs_only() {
	holds "$(samples ";$1") > 0"
	no_sample ";$1" "^[^;]*($2|[(]unknown)"
}

# keeps_secrets TEXT: that text is stored, which shows that a secret would be found too.
keeps_secrets() {
	"$STACKPULSE_BUILD/tests/tools/unpack_spool" stackpulse.spool >stored
	grep -qaF "$1" stored
	run -1 grep -a hunter2 stored folded spctl.err
}

start_shop() {
	unpack_data postgres
	start_postgres /usr/lib/postgresql/15 -c shared_preload_libraries=pg_stat_statements \
		-c pg_stat_statements.track_planning=on
}

# open_session NAME: a psql that reads from the descriptor $session.
open_session() {
	mkfifo "$1"
	background env PGAPPNAME="$1" psql -Xq -f "$1"
	exec {session}>"$1"
	eventually find_backend "application_name = '$1'"
}

@test "PostgreSQL: new backends' CPU time by query agrees with pg_stat_statements" {
	start_shop
	start_spctl attach --comm postgres --labels-from postgres
	"${BENCH[@]}" -t 12 >/dev/null
	stop_spctl
	sql "SELECT total_plan_time + total_exec_time, CASE
		WHEN query ~ 'count' THEN 'SELECT count(*) FROM orders WHERE note ~ ?'
		WHEN query ~ 'md5' THEN 'SELECT id FROM orders ORDER BY md5(note || ?) LIMIT ?'
		ELSE 'SELECT customer, sum(total) FROM orders WHERE id > ? GROUP BY customer' END
		FROM pg_stat_statements WHERE query ~ 'FROM orders'" -F $'\t' >account
	agrees query
	runs_only pg_md5_hash md5
	runs_only textregexeq 'note ~'
	keeps_secrets 'WHERE note ~ ?'
	fold --group-by database,user,application,backend --where 'query~FROM orders'
	no_sample . '^database=postgres;user=postgres;application=pgbench;backend=client backend;'
}

@test "PostgreSQL: the query that waited for a row, and the application that released it" {
	local holder
	start_shop
	open_session stocktaking
	holder=$session
	open_session checkout
	start_spctl attach --comm postgres --labels-from postgres --off-cpu
	echo 'BEGIN; UPDATE stock SET count = 99;' >&"$holder"
	eventually find_backend "state = 'idle in transaction' AND query ~ '^UPDATE'"
	echo "UPDATE stock SET count = count - 1 WHERE item <> 'hunter2';" >&"$session"
	eventually find_backend "wait_event = 'transactionid'"
	# The check for deadlocks wakes it after a second.
	sleep 1.5
	echo 'COMMIT;' >&"$holder"
	eventually find_backend "application_name = 'checkout' AND state = 'idle'"
	stop_spctl
	fold --metric off-cpu --where wait_event=Lock:transactionid --where @waker.application \
		--group-by application,query,@waker.application,@waker.query
	cut -d ';' -f 1-4 folded | sed 's/^/# /' >&3
	local waiter='application=checkout;query=UPDATE stock SET count = count - [?] WHERE item <> [?]'
	holds "$(samples "^$waiter;@waker.application=stocktaking;@waker.query=COMMIT;.*XactLockTableWait") > 0"
	no_sample . "^$waiter;"
	keeps_secrets 'WHERE item <> ?'
}

# bats test_tags=lengthy
@test "guide: your own server" {
	start_shop
	background "${BENCH[@]}" -M prepared -T 600 &>/dev/null
	eventually find_backend "application_name = 'pgbench' AND query ~ 'orders'"
	local checkout=$BATS_TEST_DIRNAME/../..
	"$checkout/tests/manual/run-page" ${STACKPULSE_UPDATE_PAGE:+--update} "$checkout/docs/how-to/your-own-server.md"
}

@test "Redis: CPU time by command agrees with commandstats" {
	start_redis redis-debian
	redis rpush hunter2 $(seq 5000) >/dev/null
	redis setbit bits 8000000 1 >/dev/null
	redis config resetstat >/dev/null
	start_spctl attach --pid "$server" --labels-from redis
	{
		echo 'client setname till-7'
		for _ in {1..300}; do
			printf '%s\n' 'sort hunter2 limit 0 1' 'bitcount bits' 'lpos hunter2 hunter2'
		done
	} | redis >/dev/null
	stop_spctl
	redis info commandstats |
		sed -En 's/^cmdstat_(sort|bitcount|lpos):calls=[0-9]+,usec=([0-9]+).*/\2\t\1/p' >account
	agrees command --where client=till-7
	runs_only sortCommand sort
	runs_only bitcountCommand bitcount
	runs_only lposCommand lpos
	keeps_secrets bitcount

	background redis-cli -s "$home/socket" -r -1 bitcount bits >/dev/null
	run -0 spctl attach --pid "$server" --no-symbolize -d 1s -o plain.spool
	[[ $output == *'--labels-from redis'* ]]
}

# bats test_tags=lengthy
@test "MySQL: three threads at once agree with the performance schema" {
	local call clients=()
	needs mysql
	start_mysql --performance-schema-consumer-events-statements-cpu=ON
	start_spctl attach --pid "$server" --labels-from mysql
	for call in "sha2('hunter2', 256)" 'soundex("hunter2")' "hex(_latin1'hunter2')"; do
		background "${MYSQL[@]}" -u clerk shop -e "DO benchmark(300000, $call)"
		clients+=("$pid")
	done
	wait "${clients[@]}"
	stop_spctl
	"${MYSQL[@]}" -u root -e "SELECT sum_cpu_time,
		concat('DO benchmark(?, ', lower(regexp_substr(digest_text, 'sha2|soundex|hex')), '(?))')
		FROM performance_schema.events_statements_summary_by_digest
		WHERE digest_text LIKE 'DO %'" >account
	agrees query --where user=clerk --where database=shop
	keeps_secrets 'soundex(?)'
	runs_only Item_func_sha2::val sha2
	runs_only Item_func_soundex::val soundex
}
