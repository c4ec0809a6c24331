package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reel/store"
	"reel/store/local"
	"reel/video"
)

const (
	warmUpProbes = 100
	// probeGap lets both processes fall asleep between buffers, as they do between a camera's frames.
	probeGap = 3 * time.Millisecond
)

func (w workspace) latency() error {
	if err := w.createStream(store.Name{Scope: "bench", Stream: "live"}); err != nil {
		return err
	}
	fmt.Printf("\n| Latency of %d buffers of 16 KiB | Median | p99 | Most |\n|---|--:|--:|--:|\n", *probes)
	if err := w.latencyRow("`fdsrc ! fdsink`: the pipes alone", "fdsrc blocksize=%d ! fdsink sync=false", ""); err != nil {
		return err
	}
	return w.latencyRow("`fdsrc ! pravegasink` to `pravegasrc ! fdsink`",
		"fdsrc blocksize=%d do-timestamp=true ! timestampcvt input-timestamp-mode=relative ! pravegasink stream=bench/live sync=false async=false seal=true",
		"pravegasrc stream=bench/live start-mode=no-seek ! fdsink sync=false")
}

func (w workspace) createStream(name store.Name) error {
	st, err := local.Open(filepath.Join(string(w), "store"), local.Options{})
	if err != nil {
		return err
	}
	ctx := context.Background()
	return errors.Join(st.CreateScope(ctx, name.Scope), video.Create(ctx, st, name), st.Close())
}

// latencyRow feeds the sender's standard input, and reads the standard output of the receiver or, without one, of the sender.
func (w workspace) latencyRow(title, sender, receiver string) error {
	senderInput, input, err := os.Pipe()
	if err != nil {
		return err
	}
	output, receiverOutput, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	var waits []func() error
	for _, pipeline := range slices.DeleteFunc([]string{fmt.Sprintf(sender, bufferSize), receiver}, func(s string) bool { return s == "" }) {
		command, err := w.launch("-q %s", pipeline)
		if err == nil {
			command.Stdin, command.Stdout = senderInput, receiverOutput
			err = command.Start()
		}
		if err != nil {
			return errors.Join(err, input.Close())
		}
		waits = append(waits, command.Wait)
	}
	closed := errors.Join(senderInput.Close(), receiverOutput.Close())
	times, err := probe(input, output)
	err = errors.Join(err, closed, input.Close())
	for _, wait := range waits {
		err = errors.Join(err, wait())
	}
	if err != nil {
		return err
	}
	slices.Sort(times)
	ms := func(percent int) float64 { return times[(len(times)-1)*percent/100].Seconds() * 1000 }
	fmt.Printf("| %s | %.2f ms | %.2f ms | %.2f ms |\n", title, ms(50), ms(99), ms(100))
	return nil
}

func probe(input io.Writer, output *os.File) ([]time.Duration, error) {
	var times []time.Duration
	buffer := make([]byte, bufferSize)
	for range warmUpProbes + *probes {
		time.Sleep(probeGap)
		began := time.Now()
		if _, err := input.Write(buffer); err != nil {
			return nil, err
		}
		if err := output.SetReadDeadline(began.Add(time.Minute)); err != nil {
			return nil, err
		}
		if _, err := io.ReadFull(output, buffer); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
	}
	return times[warmUpProbes:], nil
}
