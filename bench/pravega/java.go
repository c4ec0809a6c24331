package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"

	"reel/store/pravega/pravegatest"
)

// javaClient hands workloads to one JVM, which so stays warm. It ends with its input.
type javaClient struct {
	orders  io.Writer
	results *json.Decoder
}

func newJavaClient(uri string) (*javaClient, error) {
	source := pravegatest.Script("../../bench/pravega/JavaClient.java")
	cmd, err := pravegatest.Java(source, uri, javaScope, strconv.Itoa(maxStreams), strconv.Itoa(frameSize))
	if err != nil {
		return nil, err
	}
	cmd.Stderr = os.Stderr
	orders, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	results, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &javaClient{orders, json.NewDecoder(results)}, cmd.Start()
}

func (c *javaClient) run(w workload) (r result, err error) {
	if _, err = fmt.Fprintln(c.orders, w.streams, w.frames, w.read, w.flush, w.interval.Nanoseconds()); err == nil {
		err = c.results.Decode(&r)
	}
	return r, err
}
