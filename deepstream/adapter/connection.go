// Package adapter is DeepStream's message broker adapter, less its C face, which
// is in ./exports and ./proto. A topic is an event stream, and a message an event.
package adapter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"reel/store"
	"reel/store/connect"
)

var (
	// ErrUnknownTopic marks a topic that is badly named, or is not one that can be used.
	ErrUnknownTopic = errors.New("unknown topic")
	// ErrDisconnected refuses a call that comes during or after Disconnect.
	ErrDisconnected = errors.New("the connection has been closed")
)

// Connection is safe for concurrent use. Its callbacks may call anything but Disconnect.
type Connection struct {
	store         store.Store
	settings      Settings
	topics        *topics
	outbox        *outbox
	subscriptions *subscriptions
	// abandon makes whatever still waits for the store give up.
	abandon context.CancelFunc
}

// Connect fails if the store does not answer.
func Connect(settings Settings, logger *slog.Logger) (*Connection, error) {
	ctx, cancel := context.WithTimeout(context.Background(), settings.Timeout)
	defer cancel()
	st, err := connect.Open(ctx, settings.StoreURI, connect.Options{KeycloakFile: settings.KeycloakFile, Logger: logger})
	if err != nil {
		return nil, err
	}
	// Other failures do not count: an account that may write to a scope need not be allowed to list them all.
	if _, err := st.Scopes(ctx); errors.Is(err, store.ErrUnavailable) {
		return nil, errors.Join(fmt.Errorf("%w; to use a folder and no server, connect to file:///path/to/folder or set PRAVEGA_CONTROLLER_URI", err), st.Close())
	}
	return newConnection(st, settings, logger), nil
}

func newConnection(st store.Store, settings Settings, logger *slog.Logger) *Connection {
	ctx, abandon := context.WithCancel(context.Background())
	return &Connection{
		store: st, settings: settings, abandon: abandon,
		topics: newTopics(ctx, st, settings, logger), outbox: startOutbox(settings), subscriptions: newSubscriptions(st, settings, logger),
	}
}

// Send returns once the message is durable. One that timed out may still be stored.
func (c *Connection) Send(topic string, payload []byte) error {
	outcome := make(chan error, 1)
	if err := c.accept(topic, payload, receipt{outcome: outcome}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.settings.Timeout)
	defer cancel()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return fmt.Errorf("%w: a message to %s was not stored within %v", store.ErrUnavailable, topic, c.settings.Timeout)
	}
}

// SendAsync copies the message. It waits only to open a topic, and for room in the buffer.
// Unless it fails, done is called once, from another goroutine and in the order of sending.
func (c *Connection) SendAsync(topic string, payload []byte, done func(error)) error {
	return c.accept(topic, payload, receipt{done: done})
}

func (c *Connection) accept(topicName string, payload []byte, receipt receipt) error {
	if _, err := store.EventHeader(len(payload)); err != nil {
		return err
	}
	topic, err := c.topics.open(topicName)
	if err != nil {
		return err
	}
	return c.outbox.add(topic, payload, receipt)
}

// Subscribe has receive called for each message of the topics, one call at a time. A topic
// that is followed already keeps its place, and only changes its receiver.
func (c *Connection) Subscribe(topics []string, receive Receiver) error {
	return c.subscriptions.add(topics, receive)
}

// Disconnect stores what was sent, and returns after the last callback. It fails if that lost messages.
func (c *Connection) Disconnect() error {
	defer c.abandon()
	ctx, cancel := context.WithTimeout(context.Background(), c.settings.Timeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.abandon)()
	c.subscriptions.close()
	err := c.outbox.close()
	c.topics.close()
	return errors.Join(err, c.store.Close())
}
