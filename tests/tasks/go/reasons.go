// SPDX-License-Identifier: GPL-2.0-only OR MIT

package main

import (
	"fmt"
	"net"
	"runtime"
	"sync"
	"time"
)

// A goroutine with the label `waits` is in wait until one with the label `wakes` calls wake.
func pair(name string, length time.Duration, wait, wake func()) {
	done := make(chan time.Duration)
	go labelled(func() {
		start := time.Now()
		wait()
		done <- time.Since(start)
	}, "waits", name)
	time.Sleep(length)
	labelled(wake, "wakes", name)
	fmt.Println(name, (<-done).Nanoseconds())
}

//go:noinline
func spin(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); {
	}
}

// Two goroutines share one processor, so each is runnable for half of the time.
func compete(length time.Duration) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	pair("preempted", 0, func() { spin(length) }, func() { spin(length) })
}

//go:noinline
func stuck() {
	<-make(chan int)
}

func reasons(milliseconds int) {
	var mutex sync.Mutex
	length := time.Duration(milliseconds) * time.Millisecond
	numbers, never := make(chan int), make(chan int)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	client := must(net.Dial("tcp", listener.Addr().String()))
	server := must(listener.Accept())

	go labelled(stuck, "waits", "stuck")
	start := time.Now()
	mutex.Lock()
	pair("mutex", length, mutex.Lock, mutex.Unlock)
	pair("channel", length, func() { <-numbers }, func() { numbers <- 1 })
	pair("select", length, func() {
		select {
		case <-numbers:
		case <-never:
		}
	}, func() { numbers <- 1 })
	pair("network", length, func() { must(server.Read(make([]byte, 1))) },
		func() { must(client.Write([]byte("x"))) })
	pair("sleep", 0, func() { time.Sleep(length) }, func() {})
	pair("collector", 0, runtime.GC, func() {})
	compete(2 * length)
	fmt.Println("stuck", time.Since(start).Nanoseconds())
}
