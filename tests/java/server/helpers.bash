# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154
# For tests of the shop in Tomcat, after tests/interop/java-server-build.

SOURCES=$(dirname "${BASH_SOURCE[0]}")
SHOP=$SOURCES/../../../build/interop/java-server
JDK=/usr/lib/jvm/default-java

# Starts it with no flag, and sets $target once it is warm and under load.
start_shop() {
	start_target $JDK/bin/java -cp "$SHOP:$SHOP/*" shop.ShopServer 2>shop.log
	background /usr/bin/python3 "$SOURCES/load.py" "$(cut -d ' ' -f 2 target.out)" >load.out
	eventually grep -q warm load.out
}
