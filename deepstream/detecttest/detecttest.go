// Package detecttest has the models, footage and programs that the detector is tested and measured with.
package detecttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/index"
	"reel/internal/importer"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video/journal"
)

// Epoch is when imported footage starts.
const Epoch = index.Time(1_700_000_000 * time.Second)

func printedBy(script string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		command := exec.Command(filepath.Join(reeltest.Root(), script))
		command.Stderr = os.Stderr
		output, err := command.Output()
		if err != nil {
			return "", fmt.Errorf("%s (make test installs what it needs): %w", script, err)
		}
		return strings.TrimSpace(string(output)), nil
	})
}

// Folder holds what export.py and models.sh make, and Runtime is ONNX Runtime's library.
var (
	Folder  = printedBy("deepstream/detecttest/models.sh")
	Runtime = printedBy("deepstream/model/onnx/library.sh")
)

// Path is that of a model or a file in Folder.
func Path(t testing.TB, name string) string {
	folder, err := Folder()
	require.NoError(t, err)
	return filepath.Join(folder, name)
}

// Variant makes a model like another in folder, with some files replaced.
func Variant(folder, original string, files map[string]string) error {
	for _, name := range []string{"onnx", "config.json", "preprocessor_config.json"} {
		var err error
		if text, replaced := files[name]; replaced {
			err = os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644)
		} else {
			err = os.Symlink(filepath.Join(original, name), filepath.Join(folder, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SmallPictures makes DETR four times as fast as its own configuration does.
var SmallPictures = map[string]string{
	"preprocessor_config.json": `{"image_processor_type": "DetrImageProcessor", "size": {"shortest_edge": 384, "longest_edge": 640}}`,
}

var build = sync.OnceValue(func() error {
	command := exec.Command("flock", "deepstream", "go", "build", "-tags", "gstreamer", "-o", "bin/reel-detect", "./cmd/reel-detect")
	command.Dir = reeltest.Root()
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building reel-detect: %w\n%s", err, output)
	}
	return nil
})

// Env builds reel-detect beside reel, and returns the variables that it needs.
func Env(t testing.TB) []string {
	require.NoError(t, build())
	library, err := Runtime()
	require.NoError(t, err)
	// A registry of its own saves each process a scan of GStreamer's plugins.
	registry := filepath.Join(reeltest.Root(), ".tools", "detector-registry.bin")
	return []string{"ONNXRUNTIME_LIBRARY=" + library, "GST_REGISTRY=" + registry, "G_DEBUG=fatal-criticals"}
}

// Import appends a clip to a recording.
func Import(ctx context.Context, st store.Store, name store.Name, clip string, start index.Time) error {
	return importer.Import(ctx, st, name, []string{clip}, importer.Options{Start: start})
}

// Events reads a recording's events, of which there are none if their stream is missing.
func Events(t testing.TB, st store.Store, recording store.Name) (events []event.Detection) {
	reader, err := st.OpenEventReader(t.Context(), journal.StreamOf(recording), store.EventReadOptions{})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	require.NoError(t, err)
	defer reader.Close()
	for {
		message, err := reader.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return events
		}
		require.NoError(t, err)
		detections, err := event.Parse(message)
		require.NoError(t, err)
		events = append(events, detections...)
	}
}
