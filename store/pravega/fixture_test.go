package pravega_test

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/pravega"
	"reel/store/pravega/pravegatest"
)

// generous bounds every wait, so that a loaded machine fails no test.
const generous = 3 * time.Minute

// fixture is a scope of its own on a server, with a client that reaches it directly.
type fixture struct {
	*testing.T
	ctx    context.Context
	server *pravegatest.Server
	direct *pravega.Store
	scope  string
}

func newFixture(t *testing.T, server *pravegatest.Server) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), 2*generous)
	t.Cleanup(cancel)
	f := &fixture{T: t, ctx: ctx, server: server, direct: server.Open(t), scope: pravegatest.Scope()}
	require.NoError(t, f.direct.CreateScope(ctx, f.scope))
	return f
}

func plainFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, pravegatest.Plain(t))
}

func (f *fixture) create(stream string, segments int) store.Name {
	name := store.Name{Scope: f.scope, Stream: stream}
	require.NoError(f, f.direct.CreateStream(f.ctx, name, store.StreamConfig{Segments: segments}))
	return name
}

func (f *fixture) connect(options pravega.Options) *pravega.Store {
	options.Logger = slog.New(slog.DiscardHandler)
	client, err := f.server.Connect(options)
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, client.Close()) })
	return client
}

// proxied returns a client all of whose connections pass through the proxy.
func (f *fixture) proxied() (*pravega.Store, *proxy) {
	p := newProxy(f.T)
	return f.connect(pravega.Options{Dial: p.dial}), p
}

func (f *fixture) writer(client store.Store, name store.Name) store.Writer {
	w, err := client.OpenWriter(f.ctx, name)
	require.NoError(f, err)
	return w
}

func (f *fixture) reader(client store.Store, name store.Name) store.Reader {
	r, err := client.OpenReader(f.ctx, name)
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, r.Close()) })
	return r
}

func (f *fixture) write(w store.Writer, text string) error {
	if err := w.Append(f.ctx, []byte(text)); err != nil {
		return err
	}
	return w.Flush(f.ctx)
}

func (f *fixture) contents(name store.Name) []byte {
	r := f.reader(f.direct, name)
	info, err := r.Info(f.ctx)
	require.NoError(f, err)
	all := make([]byte, info.Tail)
	require.NoError(f, store.ReadFull(f.ctx, r, all, 0))
	return all
}

func (f *fixture) eventually(what string, condition func() bool) {
	f.Helper()
	require.Eventually(f, condition, generous, 5*time.Millisecond, what)
}

// within returns a context for a call that is expected to block.
func (f *fixture) within(limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(f.ctx, limit)
	f.Cleanup(cancel)
	return ctx
}

func noise(seed int) *rand.ChaCha8 { return rand.NewChaCha8([32]byte{byte(seed)}) }

func randomBytes(seed, size int) []byte {
	content := make([]byte, size)
	_, _ = noise(seed).Read(content) // never fails
	return content
}
