// Command gstreamer measures pravegasink and pravegasrc on the embedded store,
// beside GStreamer's own elements, and prints Markdown tables.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"reel/gstplugin/gsttest"
	"reel/store/connect"
)

const bufferSize = 16 << 10

var (
	parent  = flag.String("dir", "", "where to make the store; by default the temporary folder")
	rounds  = flag.Int("rounds", 5, "rounds whose median is shown")
	buffers = flag.Int("buffers", 32768, "buffers in a throughput round")
	probes  = flag.Int("probes", 3000, "buffers in a latency run")
)

func main() {
	if flag.Parse(); min(*rounds, *buffers, *probes) < 1 {
		log.Fatal("-rounds, -buffers and -probes must be at least 1")
	}
	folder, err := os.MkdirTemp(*parent, "reel-bench")
	if err != nil {
		log.Fatal(err)
	}
	if err = workspace(folder).throughput(); err == nil {
		err = workspace(folder).latency()
	}
	if os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
}

// workspace is a folder with a store in it.
type workspace string

func (w workspace) launch(format string, args ...any) (*exec.Cmd, error) {
	env := []string{"PRAVEGA_CONTROLLER_URI=" + connect.FolderURI(string(w)+"/store")}
	command, err := gsttest.Command(env, "gst-launch-1.0", strings.Fields(fmt.Sprintf(format, args...))...)
	if err == nil {
		command.Dir, command.Stderr = string(w), os.Stderr
	}
	return command, err
}
