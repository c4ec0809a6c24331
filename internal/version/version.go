// Package version says which Reel this is.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// Number is the release. Packages are named after it.
const Number = "0.2.0"

// String is Number with what the go command recorded of the build, as in "0.2.0 (commit 1a2b3c4d5e6f, go1.26.8)".
func String() string {
	commit := ""
	if build, known := debug.ReadBuildInfo(); known {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				commit = fmt.Sprintf("commit %.12s, ", setting.Value)
			}
		}
	}
	return fmt.Sprintf("%s (%s%s)", Number, commit, runtime.Version())
}
