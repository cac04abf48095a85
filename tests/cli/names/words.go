// SPDX-License-Identifier: GPL-2.0-only OR MIT

// Most of this program is the runtime, which has plenty of inlined calls.
package main

import "os"

func main() {
	counts := map[string]int{}
	for _, word := range os.Args {
		counts[word]++
	}
	println(len(counts))
}
