// Package pravegatest runs real Pravega servers for tests and benchmarks,
// through the launchers in deploy/pravega. No server outlives the process that
// started it, however that ends.
package pravegatest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/pravega"
)

const startLimit = 5 * time.Minute

// These start a JVM in about half the time, at the cost of its peak speed.
const quickStart = "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

// Server is a running Pravega.
type Server struct {
	// URI is the controller's address.
	URI string
	// Env has the NAME=value pairs that a client process needs, PRAVEGA_CONTROLLER_URI among them.
	Env []string

	*launcher
}

var (
	plain  = sync.OnceValues(func() (*Server, error) { return Start("standalone.sh", nil, quickStart) })
	secure = sync.OnceValues(func() (*Server, error) { return Start("standalone.sh", []string{"--secure"}, quickStart) })
)

// Plain returns a standalone server that all tests of this binary share. See Scope.
func Plain(t testing.TB) *Server { return shared(t, plain) }

// Secure is Plain with TLS and Basic credentials.
func Secure(t testing.TB) *Server { return shared(t, secure) }

func shared(t testing.TB, start func() (*Server, error)) *Server {
	t.Helper()
	server, err := start()
	require.NoError(t, err)
	return server
}

// Scope returns the name of a scope that no other test uses. It does not create it.
func Scope() string { return "test-" + strings.ToLower(rand.Text()[:12]) }

// Start runs a launcher on free ports, with extra arguments and NAME=value
// pairs, and waits until the server works. The caller may Stop it.
func Start(script string, args []string, env ...string) (*Server, error) {
	l, err := launch(script, args, env)
	if err != nil {
		return nil, err
	}
	s := &Server{launcher: l}
	if err = l.await(s.readEnv); err == nil {
		err = l.await(s.probe)
	}
	if err != nil {
		l.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) readEnv() error {
	text, err := os.ReadFile(s.path("client.env"))
	if err != nil {
		return err
	}
	s.Env = strings.Split(strings.TrimSpace(string(text)), "\n")
	s.URI = s.Getenv("PRAVEGA_CONTROLLER_URI")
	return nil
}

// probe makes a stream with several segments, which takes every part of a cluster.
func (s *Server) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	client, err := s.Connect(pravega.Options{})
	if err != nil {
		return err
	}
	defer client.Close()
	name := store.Name{Scope: "probe", Stream: Scope()}
	if err := client.CreateScope(ctx, name.Scope); err != nil {
		return err
	}
	if err := client.CreateStream(ctx, name, store.StreamConfig{Segments: 8}); err != nil {
		return err
	}
	if err := client.DeleteStream(ctx, name); err != nil {
		return err
	}
	_ = client.DeleteScope(ctx, name.Scope) // An earlier try may have left a stream in it.
	return nil
}

// Getenv looks a variable up in Env.
func (s *Server) Getenv(name string) (value string) {
	for _, pair := range s.Env {
		if rest, ok := strings.CutPrefix(pair, name+"="); ok {
			value = rest
		}
	}
	return value
}

// Connect opens a client that sees Env in place of this process's environment.
func (s *Server) Connect(options pravega.Options) (*pravega.Store, error) {
	if options.Getenv == nil {
		options.Getenv = s.Getenv
	}
	return pravega.Open(context.Background(), s.URI, options)
}

// Open opens a client, and closes it when the test ends.
func (s *Server) Open(t testing.TB) *pravega.Store {
	t.Helper()
	client, err := s.Connect(pravega.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

// Setenv puts Env in this process's environment until the test ends.
func (s *Server) Setenv(t testing.TB) {
	for _, pair := range s.Env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}
