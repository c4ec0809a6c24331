package pravegatest

import (
	"fmt"
	"os/exec"
	"strings"
)

// Java prepares to run a one-file program that uses Pravega's own client.
func Java(source string, args ...string) (*exec.Cmd, error) {
	classPath, err := exec.Command(Script("classpath.sh")).Output()
	if err != nil {
		return nil, fmt.Errorf("finding Pravega's jars ('make test' installs what that needs): %w", err)
	}
	options := []string{"-cp", strings.TrimSpace(string(classPath)), "-Dlogback.configurationFile=errors-only.xml", source}
	return exec.Command("java", append(options, args...)...), nil
}
