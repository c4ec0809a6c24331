// Command cluster runs three nodes and 60 cameras on a real Pravega through a join, a rolling
// restart, a freeze and a kill. It times each, and judges the stored frames by the simulator's ledger.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"syscall"
	"time"

	"reel/internal/reeltest"
	"reel/simulator"
	"reel/store/pravega"
	"reel/store/pravega/pravegatest"
)

const (
	gop           = 30
	failoverLimit = 10 * time.Second
)

var (
	cameras = flag.Int("cameras", 60, "how many cameras")
	names   = []string{"a", "b", "c"}
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	b := &bench{scope: pravegatest.Scope(), nodes: map[string]*node{}, judged: make([]int, *cameras)}
	if b.binary, err = reeltest.Build(); err != nil {
		return err
	}
	if b.folder, err = os.MkdirTemp("", "reel-cluster-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)
	if b.simulated, err = simulator.Start(simulator.Config{Listen: "127.0.0.1:0", KeyFrameIntervalMax: gop, LedgerFrames: 20_000}); err != nil {
		return err
	}
	defer b.simulated.Close()
	server, err := pravegatest.Start("standalone.sh", nil)
	if err != nil {
		return err
	}
	defer server.Stop()
	client, err := server.Connect(pravega.Options{})
	if err != nil {
		return err
	}
	defer client.Close()
	b.store, b.env = client, append([]string{"HOME=" + b.folder, "REEL_TOKEN=" + token, "REEL_RTSP_LISTEN=off"}, server.Env...)
	defer b.killAll()

	fmt.Printf("3 nodes, %d cameras of 320x180 at 30 frames/s with a GOP of %d, on a standalone Pravega.\n", *cameras, gop)
	for _, step := range []func() error{b.begin, b.join, b.rollingRestart, b.freeze, b.kill, b.check} {
		if err := step(); err != nil {
			return errors.Join(err, b.logs())
		}
	}
	return errors.Join(b.misses...)
}

func (b *bench) begin() error {
	var manifests strings.Builder
	for i := range *cameras {
		manifests.WriteString(reeltest.CameraManifest(b.scope, b.stream(i).Stream, b.cameraURL(i)))
	}
	if err := b.start("a"); err != nil {
		return err
	}
	apply := b.reel("apply", "-f", "-", "--server", b.nodes["a"].URL)
	apply.Stdin = strings.NewReader(manifests.String())
	if err := errors.Join(apply.Run(), b.awaitSpread()); err != nil {
		return err
	}
	_, err := b.judge()
	return err
}

func (b *bench) join() error {
	return b.measure("two nodes join", "even", 0, 0, func() error { return errors.Join(b.start("b"), b.start("c"), b.awaitSpread()) })
}

func (b *bench) rollingRestart() error {
	return b.measure("rolling restart", "done and even", 0, gop, func() error {
		for _, name := range names {
			if err := errors.Join(b.stop(name), b.start(name), b.awaitSpread()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *bench) freeze() error {
	name, err := b.leader()
	if err != nil {
		return err
	}
	frozen := b.nodes[name]
	if err := b.measure("SIGSTOP of the leader", "recording again", failoverLimit, anyLoss, func() error { return b.fail(name, syscall.SIGSTOP) }); err != nil {
		return err
	}
	b.nodes[name] = frozen
	return b.measure("SIGCONT", "even", 0, 0, func() error { return errors.Join(frozen.signal(syscall.SIGCONT), b.awaitSpread()) })
}

func (b *bench) kill() error {
	name, err := b.leader()
	if err != nil {
		return err
	}
	return b.measure("kill -9 of the leader", "recording again", failoverLimit, anyLoss, func() error { return b.fail(name, syscall.SIGKILL) })
}

func (b *bench) check() error {
	b.killAll()
	output, err := b.reel("check", b.scope).CombinedOutput()
	if err != nil {
		return fmt.Errorf("reel check: %w\n%s", err, output)
	}
	fmt.Println("reel check is clean")
	return nil
}

const anyLoss = -1

// measure notes a miss if the step takes longer than a limit that is not zero, loses too much, or repeats a frame.
func (b *bench) measure(what, goal string, limit time.Duration, mostLost int, step func() error) error {
	began := time.Now()
	if err := step(); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	took := time.Since(began)
	worst, err := b.judge()
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	line := fmt.Sprintf("%-22s %s in %.1f s", what, goal, took.Seconds())
	if limit > 0 {
		line += fmt.Sprintf(" (target %.0f s)", limit.Seconds())
	}
	if line += fmt.Sprintf("; the worst camera lost %d frames", worst.lost); mostLost != anyLoss {
		line += fmt.Sprintf(" (target %d)", mostLost)
	}
	fmt.Printf("%s and repeated %d (target 0)\n", line, worst.repeated)
	if limit > 0 && took > limit || mostLost != anyLoss && worst.lost > mostLost || worst.repeated > 0 {
		b.misses = append(b.misses, fmt.Errorf("%s missed its target", what))
	}
	return nil
}
