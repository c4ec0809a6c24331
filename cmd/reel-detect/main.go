//go:build gstreamer

// Command reel-detect is `reel detect`, with GStreamer and ONNX Runtime.
package main

import (
	"os"

	"reel/internal/cli"
	"reel/internal/detector"
)

func main() {
	cli.Detector = detector.Run
	cli.Main(append([]string{"detect"}, os.Args[1:]...))
}
