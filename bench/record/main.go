// Command record measures recording beside MediaMTX: its cost, what a kill
// loses, how soon it resumes after an outage, and what a power cut could lose.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

var (
	cameras = flag.Int("cameras", 64, "cameras in the cost measurement")
	rounds  = flag.Int("rounds", 3, "interleaved runs of each recorder")
	only    = flag.String("only", "", "one of cost, kill, resume and flush")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	for _, part := range []struct {
		name string
		run  func()
	}{{"cost", measureCost}, {"kill", measureKill}, {"resume", measureResume}, {"flush", measureFlushLag}} {
		if strings.HasPrefix(part.name, *only) {
			part.run()
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func scratch() (folder string, remove func()) {
	folder = must(os.MkdirTemp("", "reel-bench-"))
	return folder, func() { check(os.RemoveAll(folder)) }
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func verdict(met bool, target string) string {
	if met {
		return fmt.Sprintf("(target %s: met)", target)
	}
	return fmt.Sprintf("(target %s: MISSED)", target)
}
