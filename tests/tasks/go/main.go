// SPDX-License-Identifier: GPL-2.0-only OR MIT

// Goroutines that wait, and that print their own account of it.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime/pprof"
	"strconv"
	"time"
)

func labelled(work func(), labels ...string) {
	pprof.Do(context.Background(), pprof.Labels(labels...), func(context.Context) { work() })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// With TASKS_GO, it begins once that file exists.
func awaitGo() {
	fmt.Println("ready")
	for path := os.Getenv("TASKS_GO"); path != ""; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
}

func main() {
	modes := map[string]func(int){
		"ledger":    ledger,
		"reasons":   reasons,
		"chatter":   chatter,
		"ping-pong": timePingPong,
		"http":      timeServer,
	}
	awaitGo()
	for words := os.Args[1:]; len(words) > 0; words = words[2:] {
		modes[words[0]](must(strconv.Atoi(words[1])))
	}
}
