//go:build gstreamer

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"reel/store"
	"reel/store/connect"
)

const (
	defaultController = "tcp://127.0.0.1:9090"
	// startLimit and stopLimit bound the changes of state, which nothing can interrupt.
	startLimit, stopLimit = time.Minute, 15 * time.Second
)

// connection has the properties that say where a stream or a table is.
type connection struct {
	controller, keycloakFile string
	// target is the stream or the table, as scope/name.
	target string
	// uriController is the controller that a URI named, if one did.
	uriController string
}

func defaultConnection() connection {
	return connection{
		controller:   cmp.Or(os.Getenv("PRAVEGA_CONTROLLER_URI"), defaultController),
		keycloakFile: os.Getenv("KEYCLOAK_SERVICE_ACCOUNT_FILE"),
	}
}

func (c *connection) properties(target, blurb string) []property {
	return []property{
		{target, blurb, &c.target},
		{"controller", "The store: file:///folder, or a Pravega controller as tcp://host:port or tls://host:port. " +
			"The default is $PRAVEGA_CONTROLLER_URI, if set", &c.controller},
		{"keycloak-file", "A keycloak.json with Pravega's credentials. The default is $KEYCLOAK_SERVICE_ACCOUNT_FILE", &c.keycloakFile},
	}
}

func (c *connection) open(ctx context.Context, e *element, targetProperty string) (store.Store, store.Name, error) {
	if c.target == "" {
		return nil, store.Name{}, fmt.Errorf("%w settings: set %s=scope/name", store.ErrInvalid, targetProperty)
	}
	name, err := store.ParseName(c.target)
	if err != nil {
		return nil, name, fmt.Errorf("property %s: %w", targetProperty, err)
	}
	controller := cmp.Or(c.controller, defaultConnection().controller)
	// A URI may come from anyone's playlist, so only the user's own store is shown the credentials.
	anonymous := controller == c.uriController && controller != defaultConnection().controller
	st, err := connect.Open(ctx, controller, connect.Options{KeycloakFile: c.keycloakFile, Anonymous: anonymous, Logger: e.logger()})
	return st, name, err
}

// explain adds to a failed start how to do without a server.
func (c *connection) explain(err error) error {
	if _, isFolder, _ := connect.Folder(c.controller); isFolder || !errors.Is(err, store.ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w; to use a folder and no server, set controller=file:///path/to/folder or PRAVEGA_CONTROLLER_URI", err)
}

// streamSettings are the properties that the sink and the source share.
type streamSettings struct {
	connection
	allowCreateScope bool
	bufferSize       uint32
}

func defaultStreamSettings() streamSettings {
	return streamSettings{connection: defaultConnection(), allowCreateScope: true, bufferSize: 128 << 10}
}

func (s *streamSettings) properties() []property {
	return append(s.connection.properties("stream", "The recording, as scope/name"),
		property{"allow-create-scope", "Whether a sink may create a missing scope. A source creates nothing", &s.allowCreateScope},
		property{"buffer-size", "Accepted for compatibility. No buffer is ever held back", &s.bufferSize})
}

// interrupter gives the streaming thread a context that other threads can end.
type interrupter struct {
	// grace is how long a call in progress may still take.
	grace time.Duration

	mutex  sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
	timer  *time.Timer
}

func (i *interrupter) context() context.Context {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.ensure()
	return i.ctx
}

func (i *interrupter) ensure() {
	if i.ctx == nil {
		i.ctx, i.cancel = context.WithCancel(context.Background())
	}
}

func (i *interrupter) interrupt(on bool) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if on && i.timer == nil {
		i.ensure()
		i.timer = time.AfterFunc(i.grace, i.cancel)
	} else if !on && i.timer != nil {
		if !i.timer.Stop() {
			i.ctx = nil
		}
		i.timer = nil
	}
}
