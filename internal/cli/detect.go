package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"reel/index"
	"reel/store"
)

// DetectorProgram is where detection happens, so that reel itself needs no cgo.
const DetectorProgram = "reel-detect"

// Detector does the work of `reel detect`. Only DetectorProgram sets it.
var Detector func(ctx context.Context, st store.Store, logger *slog.Logger, job DetectJob) error

// DetectJob is a checked `reel detect` command line.
type DetectJob struct {
	DetectFlags
	Recordings []store.Name
	// Events is zero for each recording's own stream.
	Events     store.Name
	Begin, End index.Time
	// First is where a camera without a checkpoint starts: zero if that was not said, index.MaxTime for live.
	First index.Time
}

// DetectFlags are those that need no conversion.
type DetectFlags struct {
	Model        string   `help:"A Hugging Face name, as owner/name[@revision], or a folder with an ONNX export." env:"REEL_MODEL" default:"onnx-community/rtdetr_r18vd"`
	FPS          float64  `name:"fps" help:"The most pictures a second to analyse, for each camera." env:"REEL_DETECT_FPS" default:"5"`
	Threshold    float64  `help:"The confidence that a new object needs. By default 0.5, and 0.9 for DETR." env:"REEL_DETECT_THRESHOLD"`
	Classes      []string `name:"class" help:"Report only these classes, such as person,car." env:"REEL_DETECT_CLASSES" placeholder:"CLASS"`
	EveryPicture bool     `help:"Analyse still scenes too." env:"REEL_DETECT_EVERY_PICTURE"`

	Device     string `help:"auto, cpu or cuda." enum:"auto,cpu,cuda" env:"REEL_DETECT_DEVICE" default:"auto"`
	Threads    uint16 `help:"The cores that the model may use. By default all." env:"REEL_DETECT_THREADS"`
	Runtime    string `help:"ONNX Runtime's library, if the system does not find it." env:"ONNXRUNTIME_LIBRARY" placeholder:"FILE"`
	ModelCache string `help:"Where fetched models are kept. By default reel/models in the user's cache folder." env:"REEL_MODEL_CACHE" placeholder:"DIR"`

	HealthCheckEnabled bool   `help:"Serve /ishealthy." env:"HEALTH_CHECK_ENABLED"`
	HealthCheckListen  string `help:"Where to serve it." env:"HEALTH_CHECK_LISTEN" default:":8080"`
}

type detectCommand struct {
	Names  []streamName `arg:"" optional:"" name:"scope/stream" env:"INPUT_STREAM"`
	Begin  moment       `help:"Analyse from this time. By default a camera goes on where it stopped; a new one starts live if it is being recorded, and else at its start." placeholder:"TIME"`
	End    moment       `help:"Stop at this time, such as now. By default the recording is followed." placeholder:"TIME"`
	Output streamName   `help:"For one camera, a stream for the events other than STREAM-events." env:"OUTPUT_METADATA_STREAM" aliases:"output-metadata-stream" placeholder:"SCOPE/STREAM"`
	DetectFlags

	// The rest of the DeepStream sample's variables. There is always a checkpoint, whatever RECOVERY_TABLE says.
	StartMode         string `hidden:"" env:"START_MODE"`
	StartUTC          moment `hidden:"" env:"START_UTC" name:"start-utc"`
	OutputVideoStream string `hidden:"" env:"OUTPUT_VIDEO_STREAM"`
}

func (c *detectCommand) job() (DetectJob, error) {
	job := DetectJob{DetectFlags: c.DetectFlags, Events: store.Name(c.Output), Begin: index.Time(c.Begin), End: index.Time(c.End)}
	for _, name := range c.Names {
		job.Recordings = append(job.Recordings, store.Name(name))
	}
	modes := map[string]index.Time{
		"": index.Time(c.StartUTC), "no-seek": 1, "earliest": 1, "latest": index.MaxTime,
		"timestamp": index.Time(c.StartUTC), "timestamp-exact": index.Time(c.StartUTC),
	}
	switch job.First = modes[c.StartMode]; {
	case job.First == 0 && c.StartMode != "":
		return job, fmt.Errorf("START_MODE is %.40q: use earliest, latest, or timestamp with START_UTC", c.StartMode)
	case len(c.Names) == 0:
		return job, errors.New("give the recordings as scope/stream, or set INPUT_STREAM")
	case len(c.Names) > 1 && c.Output != streamName{}:
		return job, errors.New("--output is for one camera, as each has a stream of its own")
	case c.OutputVideoStream != "":
		return job, errors.New("OUTPUT_VIDEO_STREAM is not supported: the player draws the boxes on the recording itself")
	case c.End != 0 && c.End <= c.Begin:
		return job, errors.New("--end must be after --begin")
	case !(c.FPS >= 0.001 && c.FPS <= 1000):
		return job, fmt.Errorf("--fps is %v: use 0.001 to 1000", c.FPS)
	case !(c.Threshold >= 0 && c.Threshold < 1):
		return job, fmt.Errorf("--threshold is %v: use a confidence between 0 and 1", c.Threshold)
	}
	return job, nil
}

func (c *detectCommand) Run(in *invocation) error {
	job, err := c.job()
	if err != nil {
		return err
	}
	if Detector == nil {
		return becomeDetector()
	}
	return in.withStore(func(st store.Store) error { return Detector(in.ctx, st, in.logger, job) })
}

// becomeDetector replaces this process, so that signals reach the detector itself.
func becomeDetector() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := exec.LookPath(filepath.Join(filepath.Dir(self), DetectorProgram))
	if err != nil {
		if program, err = exec.LookPath(DetectorProgram); err != nil {
			return fmt.Errorf("%s is neither beside reel nor on the PATH: install it, or build it with make detector", DetectorProgram)
		}
	}
	command := slices.Index(os.Args[1:], "detect") + 1
	return syscall.Exec(program, slices.Concat([]string{program}, os.Args[1:command], os.Args[command+1:]), os.Environ())
}
