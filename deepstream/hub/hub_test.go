package hub

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var files = []string{"config.json", "onnx/model.onnx"}

func serve(t *testing.T, handler http.HandlerFunc) Hub {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Hub{Endpoint: server.URL + "/", Cache: t.TempDir(), Logger: slog.New(slog.DiscardHandler)}
}

func echoPath(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }

func network(t *testing.T, hub Hub, model string) string {
	folder, err := hub.Folder(t.Context(), model, files)
	assert.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(folder, files[1]))
	assert.NoError(t, err)
	return string(text)
}

func TestEachRevisionIsFetchedOnce(t *testing.T) {
	var requests atomic.Int32
	hub := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		echoPath(w, r)
	})
	var detectors sync.WaitGroup
	for range 4 {
		detectors.Go(func() { assert.Equal(t, "/acme/net/resolve/main/onnx/model.onnx", network(t, hub, "acme/net")) })
	}
	detectors.Wait()
	assert.Equal(t, "/acme/net/resolve/v1.2/onnx/model.onnx", network(t, hub, "acme/net@v1.2"))
	assert.EqualValues(t, 2*len(files), requests.Load())
}

func TestTheTokenStaysWithTheHub(t *testing.T) {
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "token: %q", r.Header.Get("Authorization"))
	})
	hub := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if r.URL.Path == "/renamed" {
			http.Redirect(w, r, storage.Endpoint, http.StatusFound)
		} else {
			http.Redirect(w, r, "/renamed", http.StatusTemporaryRedirect)
		}
	})
	_, err := hub.Folder(t.Context(), "acme/net", files)
	assert.ErrorContains(t, err, "set HF_TOKEN")
	hub.Token = "secret"
	assert.Equal(t, `token: ""`, network(t, hub, "acme/net"))
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	for expected, fail := range map[string]http.HandlerFunc{
		"unexpected EOF":  func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") },
		"an ONNX export":  http.NotFound,
		"a web page came": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") },
	} {
		var mended atomic.Bool
		hub := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if mended.Load() || strings.HasSuffix(r.URL.Path, files[0]) {
				echoPath(w, r)
			} else {
				fail(w, r)
			}
		})
		_, err := hub.Folder(t.Context(), "acme/net", files)
		require.ErrorContains(t, err, expected)
		left, err := os.ReadDir(filepath.Join(hub.Cache, "acme/net"))
		require.NoError(t, err)
		assert.Empty(t, left)
		mended.Store(true)
		assert.NotEmpty(t, network(t, hub, "acme/net"))
	}
}

func TestANameCannotLeaveTheCache(t *testing.T) {
	hub := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the hub was asked") })
	for _, name := range []string{"", "net", "../net", "acme/..", "acme/net@..", "acme/net@a/b", "acme/net/more", "acme/net?x"} {
		_, err := hub.Folder(t.Context(), name, files)
		assert.ErrorContains(t, err, "neither a folder nor", name)
	}
}
