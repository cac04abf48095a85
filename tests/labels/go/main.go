// SPDX-License-Identifier: GPL-2.0-only OR MIT

// The counterpart of ../subject.c, with pprof labels. The sets differ in size, so that an old Go's
// map has one bucket, has overflowed, or is in the middle of growing.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"strconv"
	"syscall"
	"unsafe"
)

var sink uint64

// The middle of this literal is in a page that nothing touches.
const (
	m16     = "MMMMMMMMMMMMMMMM"
	m256    = m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16 + m16
	m2K     = m256 + m256 + m256 + m256 + m256 + m256 + m256 + m256
	m16K    = m2K + m2K + m2K + m2K + m2K + m2K + m2K + m2K
	m128K   = m16K + m16K + m16K + m16K + m16K + m16K + m16K + m16K
	literal = m128K + m128K + m128K
)

//go:noinline
func burn(steps uint64) {
	state := steps
	for ; steps > 0; steps-- {
		state = state*6364136223846793005 + 1
	}
	sink = state
}

// With cgo, this runs on the thread's system stack.
var burnElsewhere = burn

func lastTick() (tick syscall.Timespec) {
	const clockMonotonicCoarse = 6
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockMonotonicCoarse, uintptr(unsafe.Pointer(&tick)), 0)
	return tick
}

// A starved emulator gives no samples while it delivers no ticks, so this waits for two.
func workAs(name string, work func(uint64), steps uint64) {
	setName := func(name string) {
		text := []byte(name + "\x00")
		syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&text[0])), 0)
	}
	setName(name)
	for ticks := 0; ticks < 2; ticks++ {
		for tick := lastTick(); tick == lastTick(); {
			work(500000)
		}
	}
	work(steps)
	setName("?")
}

func run(letter string, count int, work func(uint64), steps uint64) {
	runtime.LockOSThread()
	// The letter is cut from a new string, since a literal's page may be absent.
	labels := []string{"case", fmt.Sprint(letter, count)[:1]}
	for i := 1; i < count; i++ {
		labels = append(labels, fmt.Sprint("key", i), fmt.Sprint("value", i))
	}
	workAs("-"+letter, work, 10*steps)
	pprof.Do(context.Background(), pprof.Labels(labels...), func(context.Context) {
		workAs("="+letter, work, 10*steps)
	})
	workAs("-"+letter, work, 10*steps)
}

func main() {
	steps, _ := strconv.ParseUint(os.Args[1], 10, 64)
	if len(os.Args) > 2 && os.Args[2] == "wait" {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGUSR1)
		fmt.Println(os.Getpid())
		<-signals
	}
	if len(os.Args) > 2 && os.Args[2] == "literal" {
		runtime.LockOSThread()
		pprof.Do(context.Background(), pprof.Labels("case", literal[len(literal)/2:][:1]),
			func(context.Context) { workAs("=M", burn, steps) })
		return
	}
	done := make(chan bool)
	for letter, count := range map[string]int{"E": 27, "L": 53, "F": 64} {
		go func(letter string, count int) {
			run(letter, count, burn, steps)
			done <- true
		}(letter, count)
		<-done
	}
	run("M", 1, burnElsewhere, steps)
}
