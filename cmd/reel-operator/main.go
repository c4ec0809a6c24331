// Command reel-operator runs the cameras and pipelines that Kubernetes holds. docs/kubernetes.md is its manual.
package main

import (
	"os"

	"github.com/alecthomas/kong"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"reel/internal/operator"
	"reel/internal/version"
)

func main() {
	var flags struct {
		operator.Config
		Version kong.VersionFlag `help:"Print the version."`
	}
	line := kong.Parse(&flags, kong.Name("reel-operator"), kong.Vars{"version": "reel-operator " + version.String()},
		kong.Description("Carries cameras from Kubernetes into Reel, and runs pipelines as pods."))
	flags.Token, flags.Log = os.Getenv("REEL_TOKEN"), os.Stderr
	line.FatalIfErrorf(operator.Run(signals.SetupSignalHandler(), flags.Config))
}
