// SPDX-License-Identifier: GPL-2.0-only OR MIT

// chains MILLISECONDS: runs under known chains of Go frames, and prints them.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const depth = 64

var (
	allowed time.Duration
	kept    [256][]*int
	sum     int
)

// Long gaps count for little, so that a busy machine does not starve a chain of samples.
func repeat(work func()) {
	for left := allowed; left > 0; {
		start := time.Now()
		work()
		if spent := time.Since(start); spent < time.Millisecond {
			left -= spent
		} else {
			left -= time.Millisecond
		}
	}
}

//go:noinline
func count(steps int) {
	for i := 0; i < steps; i++ {
		sum += i
	}
}

// Its loop has no call, so the collector has to stop it with a signal.
//
//go:noinline
func compute() { count(200000) }

// The allocator and the collector work on the thread's own stack.
//
//go:noinline
func allocate() {
	for i := range kept {
		kept[i] = make([]*int, 16+i)
	}
}

//go:noinline
func readClock() {
	for i := 0; i < 100; i++ {
		sum += time.Now().Nanosecond()
	}
}

//go:noinline
func recurse(left int) int {
	var frame [32]int
	if left > 1 {
		frame[left%32] = recurse(left - 1)
	} else {
		count(50000)
	}
	return frame[sum&31]
}

// Each new goroutine's stack has to grow.
//
//go:noinline
func grow(done chan int) { done <- recurse(depth) }

//go:noinline
func collect() { runtime.GC() }

func main() {
	milliseconds, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "usage: chains MILLISECONDS")
		os.Exit(2)
	}
	allowed = time.Duration(milliseconds) * time.Millisecond
	fmt.Println("main.main;*;main.compute;main.count\nmain.main;*;main.allocate")
	fmt.Println("main.main;*;main.readClock")
	fmt.Println("main.grow" + strings.Repeat(";main.recurse", depth) + ";main.count")

	done := make(chan int)
	go func() {
		for i := 0; i < 5; i++ {
			collect()
		}
		done <- 0
	}()
	repeat(compute)
	<-done
	repeat(allocate)
	repeat(readClock)
	repeat(func() {
		go grow(done)
		<-done
	})
}
