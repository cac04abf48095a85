# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Python's frames in other builds and in real servers, after tests/interop/pythons-build.

load ../guest/helpers
load ../python/helpers

PYTHONS=$STACKPULSE_BUILD/interop/pythons
SITE=$PYTHONS/site

conda_python() {
	[[ -e $PYTHONS/$1 ]] || skip "no Python $1: it needs micromamba, and a place in STACKPULSE_PYTHONS"
	python=$PYTHONS/$1/bin/python3
}

check_version() {
	conda_python "$1"
	check_subject "$python"
	[[ $1 == *t ]] || check_gil "$python"
}

@test "the oldest version" {
	check_version 3.9
	check_successors "$python"
}

@test "the newest version" {
	check_version 3.15
	spctl record --no-symbolize -- "$python" -X perf -S "$SUBJECTS/chain.py" 4 0 200
	fold
	holds "$(samples ';handle_request_0_1;timed;work') > 0"
	no_sample ';timed;timed'
}

@test "each other version that was fetched" {
	local folder others=0
	for folder in "$PYTHONS"/3.*; do
		[[ ! -e $folder || $folder == */3.9 || $folder == */3.15 ]] && continue
		echo "# ${folder##*/}" >&3
		check_version "${folder##*/}"
		others=$((others + 1))
	done
	((others)) || skip "STACKPULSE_PYTHONS names no other"
}

@test "a library that another program opens late, with its key past glibc's first" {
	check_subject "$PYTHONS/embed" libpython3.11.so.1.0
}

keep_asking() {
	while get /baskets/3 && get /export && get /sales; do :; done
}

# serve PORT COMMAND...
# shellcheck disable=SC2034 # get() reads $port
serve() {
	port=$1
	PYTHONPATH=$SITE:$SUBJECTS OPENBLAS_NUM_THREADS=1 background "${@:2}" 2>server.log
	server=$pid
	eventually get /sales 2>/dev/null || eventually get /sales 2>/dev/null || { cat server.log && false; }
	background keep_asking
}

# check_shop PID BASKETS-ROUTE
check_shop() {
	start_spctl attach --pid "$1" -F 299
	"$SITE/bin/py-spy" record --pid "$1" --duration 8 --rate 60 --nonblocking --format raw -o py-spy.txt >&2
	kill -TERM "$spctl"
	wait "$spctl"
	info_holds '.complete > 0.97 * .recorded'
	fold --group-by route
	no_sample ';Basket.total' "^route=($2|\(unknown\));"
	no_sample ';Basket.export' '^route=(/export|\(unknown\));'
	no_sample ';best_sales' '^route=(/sales|\(unknown\));'
	holds "$(samples "^route=$2;.*;Basket.total") > 20"
	holds "$(samples '^route=/export;.*;Basket.export;dumps') > 20"
	holds "$(samples '^route=/sales;.*;best_sales;.*array_sort') > 20"
	spctl report -o shop.pb.gz
	/usr/bin/python3 "$SUBJECTS/compare_lines.py" shop.pb.gz py-spy.txt >&3
}

@test "Flask under gunicorn: CPU by route, py-spy's hot lines, and the guide" {
	serve 8001 "$SITE/bin/gunicorn" --bind 127.0.0.1:8001 --timeout 300 'shop:flask_app()'
	started+=("$(pgrep --parent "$server")")
	check_shop "${started[-1]}" '/baskets/<int:size>'
	no_sample ';Basket.total' ';Arbiter.spawn_worker;.*;Flask.wsgi_app;'
	"$BATS_TEST_DIRNAME/../manual/run-page" ${STACKPULSE_UPDATE_PAGES:+--update} "$BATS_TEST_DIRNAME/../../docs/how-to/python.md"
}

# bats test_tags=lengthy
@test "FastAPI under uvicorn: CPU by route, and py-spy's hot lines" {
	serve 8002 "$SITE/bin/uvicorn" --port 8002 --log-level warning --factory shop:fastapi_app
	check_shop "$server" '/baskets/.size.'
}
