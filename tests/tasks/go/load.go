// SPDX-License-Identifier: GPL-2.0-only OR MIT

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime/trace"
	"sync"
	"sync/atomic"
	"time"
)

func pingPong(goesOn func(round int) bool) {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for number := range ping {
			pong <- number
		}
	}()
	for round := 0; goesOn(round); round++ {
		ping <- round
		<-pong
	}
	close(ping)
}

// Waits far past the probes' budget, beside long ones that are timed.
func chatter(milliseconds int) {
	var all sync.WaitGroup
	var napped int64
	end := time.Now().Add(time.Duration(milliseconds) * time.Millisecond)
	for i := 0; i < 400; i++ {
		all.Add(1)
		go func(length time.Duration) {
			defer all.Done()
			for time.Now().Before(end) {
				start := time.Now()
				labelled(func() { time.Sleep(length) }, "waits", "nap")
				atomic.AddInt64(&napped, int64(time.Since(start)))
			}
		}(time.Duration(50_000+251*i) * time.Microsecond)
	}
	pingPong(func(round int) bool { return round%16 != 0 || time.Now().Before(end) })
	all.Wait()
	fmt.Println("nap", napped)
}

// With TASKS_TRACE, under runtime/trace into that file.
func timed(work func()) {
	if path := os.Getenv("TASKS_TRACE"); path != "" {
		if err := trace.Start(must(os.Create(path))); err != nil {
			panic(err)
		}
		defer trace.Stop()
	}
	start := time.Now()
	work()
	fmt.Println("elapsed", time.Since(start).Nanoseconds())
}

func timePingPong(rounds int) {
	timed(func() {
		labelled(func() { pingPong(func(round int) bool { return round < rounds }) }, "game", "1")
	})
}

// A net/http server, and eight clients that keep it busy.
func timeServer(requests int) {
	const clients = 8
	var served int64
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	handler := http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		labelled(func() { fmt.Fprintln(answer, "hello from", request.URL.Path) },
			"request", fmt.Sprint(atomic.AddInt64(&served, 1)))
	})
	go func() { panic(http.Serve(listener, handler)) }()
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	timed(func() {
		var all sync.WaitGroup
		for i := 0; i < clients; i++ {
			all.Add(1)
			go func() {
				defer all.Done()
				for n := 0; n < requests/clients; n++ {
					answer := must(client.Get("http://" + listener.Addr().String() + "/orders"))
					must(io.Copy(io.Discard, answer.Body))
					answer.Body.Close()
				}
			}()
		}
		all.Wait()
	})
}
