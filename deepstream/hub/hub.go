// Package hub fetches models from Hugging Face by name, and keeps them.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// DefaultEndpoint is Hugging Face itself.
const DefaultEndpoint = "https://huggingface.co"

// longestSilence ends a download that has stalled.
const longestSilence = 5 * time.Minute

var namePattern = regexp.MustCompile(`^(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*))?$`)

// By itself, net/http takes a token along to subdomains, to other ports, and from HTTPS to HTTP.
var client = http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
	const mostRedirects = 10
	if len(before) >= mostRedirects {
		return fmt.Errorf("stopped after %d redirects", mostRedirects)
	}
	if first := before[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	return nil
}}

// Hub is a server of models and the folder in which they are kept.
type Hub struct {
	// Endpoint is DefaultEndpoint if empty.
	Endpoint string
	// Token may be empty. It goes only to the endpoint's own scheme, host and port.
	Token  string
	Cache  string
	Logger *slog.Logger
}

// Folder returns the folder of a model, which is given as a folder or as
// owner/name[@revision]. A name is fetched once, with all its files or none.
func (h Hub) Folder(ctx context.Context, model string, files []string) (string, error) {
	if isFolder(model) {
		return model, nil
	}
	parts := namePattern.FindStringSubmatch(model)
	if parts == nil {
		return "", fmt.Errorf("model %.200q is neither a folder nor a Hugging Face name such as owner/name", model)
	}
	if h.Cache == "" {
		return "", errors.New("there is no folder to keep models in: set HOME or --model-cache")
	}
	name, revision := parts[1], cmp.Or(parts[2], "main")
	folder := filepath.Join(h.Cache, name, revision)
	if isFolder(folder) {
		return folder, nil
	}
	source := fmt.Sprintf("%s/%s/resolve/%s", strings.TrimRight(cmp.Or(h.Endpoint, DefaultEndpoint), "/"), name, revision)
	if err := h.fetch(ctx, source, folder, files); err != nil {
		return "", fmt.Errorf("model %s is not a folder here, and fetching it failed: %w", model, err)
	}
	return folder, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (h Hub) fetch(ctx context.Context, source, folder string, files []string) error {
	parent := filepath.Dir(folder)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	// Detectors that start together take turns, and only the first downloads.
	lock, err := os.Open(parent)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil || isFolder(folder) {
		return err
	}
	partial := filepath.Join(parent, ".partial")
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	h.Logger.Info("fetching the model", "into", folder)
	for _, file := range files {
		if err := h.download(ctx, source+"/"+file, filepath.Join(partial, file)); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return os.Rename(partial, folder)
}

func (h Hub) download(ctx context.Context, url, path string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(longestSilence, func() { cancel(fmt.Errorf("nothing arrived for %s", longestSilence)) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if h.Token != "" {
		request.Header.Set("Authorization", "Bearer "+h.Token)
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if err := refusal(reply); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(file, postponer{silence}), reply.Body)
	return errors.Join(err, file.Sync(), file.Close())
}

func refusal(reply *http.Response) error {
	switch reply.StatusCode {
	case http.StatusOK:
		if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
			return errors.New("a web page came instead of the file; check HF_ENDPOINT and any proxy")
		}
		return nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s: check the name, set HF_TOKEN if the model is private or gated, or give --model a folder", reply.Status)
	case http.StatusNotFound:
		return fmt.Errorf("%s: check the name, which must be that of an ONNX export", reply.Status)
	}
	return errors.New(reply.Status)
}

// postponer puts a timer off with each write.
type postponer struct{ timer *time.Timer }

func (p postponer) Write(data []byte) (int, error) {
	p.timer.Reset(longestSilence)
	return len(data), nil
}
