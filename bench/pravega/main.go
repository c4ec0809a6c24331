// Command pravega measures Reel's Pravega client beside Pravega's own Java
// client, taking turns on one server, and prints a Markdown table.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"

	"reel/store"
	"reel/store/pravega"
	"reel/store/pravega/pravegatest"
)

const reelScope, javaScope = "reel", "java"

var (
	launcher = flag.String("server", "standalone", "the server to start: standalone or cluster")
	warmUps  = flag.Int("warm-ups", 2, "rounds that are not counted")
	rounds   = flag.Int("rounds", 6, "rounds that are counted; an even number is fair to both")
	only     = flag.String("only", "", "run only the workloads whose title starts with this")
)

func main() {
	if flag.Parse(); *rounds < 1 || *warmUps < 0 {
		log.Fatal("-rounds must be at least 1, and -warm-ups at least 0")
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	server, err := pravegatest.Start(*launcher+".sh", nil)
	if err != nil {
		return err
	}
	defer server.Stop()
	s, err := server.Connect(pravega.Options{})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := eachStream(func(name store.Name) error { return create(ctx, s, name) }); err != nil {
		return err
	}
	reel, err := newReelClient(ctx, s)
	if err != nil {
		return err
	}
	java, err := newJavaClient(server.URI)
	if err != nil {
		return err
	}

	results := map[workload][2]result{}
	for round := -*warmUps; round < *rounds; round++ {
		log.Printf("round %d of %d", *warmUps+round+1, *warmUps+*rounds)
		if round <= 0 {
			clear(results)
		}
		if err := runRound(round, [2]client{reel, java}, results); err != nil {
			return fmt.Errorf("%w\n%s", err, server.Log())
		}
		if err := eachStream(func(name store.Name) error { return empty(ctx, s, name) }); err != nil {
			return err
		}
	}
	report(results)
	return nil
}

// runRound lets the clients go first in turn, as the server is still busy with what came before.
func runRound(round int, clients [2]client, results map[workload][2]result) error {
	for _, w := range workloads {
		if !strings.HasPrefix(w.title, *only) {
			continue
		}
		both := results[w]
		for turn := range clients {
			who := (round + turn) & 1
			r, err := clients[who].run(w)
			if err != nil {
				return fmt.Errorf("%s: %w", w.title, err)
			}
			both[who].add(w, r)
		}
		results[w] = both
	}
	return nil
}

func report(results map[workload][2]result) {
	fmt.Println("| Workload | Figure | Reel | Java | Reel ÷ Java |\n|---|---|--:|--:|--:|")
	for _, w := range workloads {
		both, ran := results[w]
		if !ran {
			continue
		}
		title := w.title
		for _, f := range w.figures() {
			reel, java := f.value(both[0]), f.value(both[1])
			fmt.Printf("| %s | %s | %s | %s | %.2f |\n", title, f.unit, rounded(reel), rounded(java), reel/java)
			title = ""
		}
	}
}

func rounded(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func eachStream(do func(store.Name) error) error {
	for _, scope := range []string{reelScope, javaScope} {
		for i := range maxStreams {
			if err := do(streamName(scope, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func create(ctx context.Context, s store.Store, name store.Name) error {
	if err := s.CreateScope(ctx, name.Scope); err != nil {
		return err
	}
	return s.CreateStream(ctx, name, store.StreamConfig{})
}

// empty keeps the server's cache and disk from filling.
func empty(ctx context.Context, s store.Store, name store.Name) error {
	reader, err := s.OpenReader(ctx, name)
	if err != nil {
		return err
	}
	defer reader.Close()
	info, err := reader.Info(ctx)
	if err != nil {
		return err
	}
	return s.Truncate(ctx, name, info.Tail)
}
