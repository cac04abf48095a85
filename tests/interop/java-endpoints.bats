# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# A running Tomcat with the Java package's labels, in a guest.

load ../guest/helpers
load ../java/server/helpers

@test "Tomcat's CPU time is split by endpoint, and the guide's commands work" {
	local work
	start_shop
	spctl attach --pid "$target" -F 200 --duration 5s
	fold --group-by endpoint
	for work in total search sorted; do
		echo "# /$work has $(samples "^endpoint=/$work;") samples" >&3
		holds "$(samples "^endpoint=/$work;.*;shop.Basket.${work}[; ]") > 10"
		no_sample ";shop.Basket.${work}[; ]" "^endpoint=(/$work|\(unknown\));"
	done
	mkdir -p /srv/shop/src/shop
	cp "$SOURCES"/*.java /srv/shop/src/shop
	"$BATS_TEST_DIRNAME/../manual/run-page" ${STACKPULSE_UPDATE_PAGES:+--update} "$BATS_TEST_DIRNAME/../../docs/how-to/java.md"
}
