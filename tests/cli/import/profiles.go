// SPDX-License-Identifier: GPL-2.0-only OR MIT

// Writes cpu.prof and heap.prof, as Go's runtime does.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"
)

var kept []string

func work(context.Context) {
	for start := time.Now(); time.Since(start) < 400*time.Millisecond; {
		kept = strings.Fields(strings.Repeat("some words ", 1000))
	}
}

func main() {
	cpu, _ := os.Create("cpu.prof")
	heap, _ := os.Create("heap.prof")
	pprof.StartCPUProfile(cpu)
	pprof.Do(context.Background(), pprof.Labels("tenant", "acme"), work)
	pprof.StopCPUProfile()
	runtime.GC()
	pprof.WriteHeapProfile(heap)
}
