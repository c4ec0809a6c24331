package cli

import (
	"time"

	"reel/recorder"
)

type probeCommand struct {
	URL string `arg:"" optional:"" name:"url" help:"rtsp://[user:password@]host[:port]/path"`
	cameraFlags
	Wait time.Duration `help:"How long to watch for two key frames." default:"8s"`
	JSON bool          `name:"json" help:"Print JSON."`
}

func (c *probeCommand) Run(in *invocation) error {
	target, err := c.target(c.URL)
	if err != nil {
		return err
	}
	report, err := recorder.Probe(in.ctx, target, c.Wait)
	if c.JSON {
		if printErr := in.printJSON(report); printErr != nil {
			return printErr
		}
		return err
	}
	for _, line := range report.Lines() {
		in.printf("%s\n", line)
	}
	return err
}
