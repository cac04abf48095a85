// SPDX-License-Identifier: GPL-2.0-only OR MIT

package main

import (
	"bytes"
	"fmt"
	"math/rand"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"time"
)

var ledgerLock sync.Mutex

//go:noinline
func lockLedger() {
	ledgerLock.Lock()
}

//go:noinline
func exportLedger() {
	lockLedger()
	time.Sleep(40 * time.Millisecond)
	ledgerLock.Unlock()
}

//go:noinline
func postEntry() {
	lockLedger()
	ledgerLock.Unlock()
}

// What Go's block profile has for the ledger's lock.
func blockedNanoseconds() float64 {
	var text bytes.Buffer
	var cycles float64
	if err := pprof.Lookup("block").WriteTo(&text, 1); err != nil {
		panic(err)
	}
	number := func(pattern, in string) float64 {
		return must(strconv.ParseFloat(regexp.MustCompile(pattern).FindStringSubmatch(in)[1], 64))
	}
	for _, record := range strings.Split(text.String(), "\n\n") {
		if strings.Contains(record, "main.lockLedger") {
			cycles += number(`(?m)^(\d+) \d+ @`, record)
		}
	}
	return 1e9 * cycles / number(`cycles/second=(\d+)`, text.String())
}

// Four tenants share a lock, and one of them holds it for long in every fourth request. Each makes
// so many requests, which are timed from within their labels and from without.
func ledger(requests int) {
	var all sync.WaitGroup
	tenants := []string{"initech", "acme", "globex", "hooli"}
	accounts := make([]strings.Builder, len(tenants))
	runtime.SetBlockProfileRate(1)
	for i, tenant := range tenants {
		all.Add(1)
		go func(i int, tenant string) {
			defer all.Done()
			random := rand.New(rand.NewSource(int64(i)))
			for n := 1; n <= requests; n++ {
				var wall time.Duration
				name, work := fmt.Sprint(tenant, "-", n), postEntry
				if i == 0 && n%4 == 0 {
					work = exportLedger
				}
				before := time.Now()
				labelled(func() {
					start := time.Now()
					work()
					wall = time.Since(start)
				}, "tenant", tenant, "request", name)
				fmt.Fprintln(&accounts[i], "request", name, wall.Nanoseconds(), time.Since(before).Nanoseconds())
				time.Sleep(time.Duration(10+random.Intn(20)) * time.Millisecond)
			}
		}(i, tenant)
	}
	all.Wait()
	for i := range accounts {
		fmt.Print(accounts[i].String())
	}
	fmt.Printf("blocked %.0f\n", blockedNanoseconds())
}
