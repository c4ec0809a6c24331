// Package adaptertest runs the adapter's library in a C program, for tests and benchmarks.
package adaptertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"reel/gstplugin/gsttest"
	"reel/internal/reeltest"
	"reel/store"
)

// Library is where make builds the adapter.
func Library() string { return filepath.Join(reeltest.Root(), "lib", "libnvds_pravega_proto.so") }

// Program builds testdata/broker.c, once per process.
var Program = sync.OnceValues(func() (string, error) {
	build := exec.Command("flock", "deepstream", "make", "bin/test-broker")
	build.Dir = reeltest.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building broker.c: %w\n%s", err, output)
	}
	return filepath.Join(build.Dir, "bin", "test-broker"), nil
})

// Broker prepares that program to carry out a script. Each step is a command and its words, with | between them.
func Broker(env []string, steps ...string) (*exec.Cmd, error) {
	program, err := Program()
	if err != nil {
		return nil, err
	}
	command, err := gsttest.Command(env, program)
	if err == nil {
		command.Stdin = strings.NewReader(strings.Join(steps, "\n"))
	}
	return command, err
}

// Messages is all that a topic holds.
func Messages(t require.TestingT, st store.Store, topic string) (messages []string) {
	name, err := store.ParseName(topic)
	require.NoError(t, err)
	reader, err := st.OpenEventReader(context.Background(), name, store.EventReadOptions{})
	require.NoError(t, err)
	defer reader.Close()
	for {
		message, err := reader.Next(context.Background())
		if errors.Is(err, io.EOF) {
			return messages
		}
		require.NoError(t, err)
		messages = append(messages, string(message))
	}
}
