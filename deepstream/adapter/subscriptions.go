package adapter

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"reel/store"
)

// retryInterval is the pause before a topic that is missing, or could not be read, is tried again.
const retryInterval = 500 * time.Millisecond

// Receiver gets a message that it may keep, or else an error.
type Receiver func(topic string, message []byte, err error)

// subscriptions follow topics. Each reads no further than its receiver has taken, so none needs a buffer.
type subscriptions struct {
	ctx      context.Context
	stop     context.CancelFunc
	store    store.Store
	settings Settings
	logger   *slog.Logger
	running  sync.WaitGroup
	// turn is held through a callback, as applications expect one consumer thread.
	turn sync.Mutex

	mutex     sync.Mutex
	receivers map[store.Name]Receiver
}

func newSubscriptions(st store.Store, settings Settings, logger *slog.Logger) *subscriptions {
	s := &subscriptions{store: st, settings: settings, logger: logger, receivers: map[store.Name]Receiver{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// add subscribes to all of the topics, or to none.
func (s *subscriptions) add(topics []string, receive Receiver) error {
	ctx, cancel := context.WithTimeout(s.ctx, s.settings.Timeout)
	defer cancel()
	starts := map[store.Name]store.Position{}
	for _, topic := range topics {
		name, err := parseTopic(topic)
		if err != nil {
			return err
		}
		if starts[name], err = s.start(ctx, name); err != nil {
			return err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ctx.Err() != nil {
		return ErrDisconnected
	}
	for name, start := range starts {
		if s.receivers[name] == nil {
			s.running.Go(func() { s.follow(name, start) })
		}
		s.receivers[name] = receive
	}
	return nil
}

// start is nil for a topic's head, which is also where one that is yet to be created starts.
func (s *subscriptions) start(ctx context.Context, name store.Name) (store.Position, error) {
	reader, err := s.store.OpenEventReader(ctx, name, store.EventReadOptions{})
	if errors.Is(err, store.ErrNotFound) {
		s.logger.Warn("waiting for a topic that does not exist yet", "topic", name)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if s.settings.FromEarliest {
		return nil, nil
	}
	return s.end(ctx, name, reader)
}

// end finds the place after the last message that reader, which is at the head, would give.
func (s *subscriptions) end(ctx context.Context, name store.Name, reader store.EventReader) (store.Position, error) {
	if position := reader.Position(); len(position) == 1 {
		info, err := s.extent(ctx, name)
		// A sealed segment may have successors.
		if err != nil || !info.Sealed {
			for segment := range position {
				position[segment] = info.Tail
			}
			return position, err
		}
	}
	// Only reading tells where several segments end.
	for {
		if _, err := reader.Next(ctx); errors.Is(err, io.EOF) {
			return reader.Position(), nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (s *subscriptions) extent(ctx context.Context, name store.Name) (store.Info, error) {
	reader, err := s.store.OpenReader(ctx, name)
	if err != nil {
		return store.Info{}, err
	}
	defer reader.Close()
	return reader.Info(ctx)
}

// follow lasts until the topic is sealed or the connection closed. It reports each failure once.
func (s *subscriptions) follow(name store.Name, from store.Position) {
	for reported := false; ; {
		received, err := s.read(name, &from)
		if errors.Is(err, io.EOF) || s.ctx.Err() != nil {
			return
		}
		awaited := from == nil && errors.Is(err, store.ErrNotFound)
		if errors.Is(err, store.ErrNotFound) || store.IsTruncated(err) {
			from = nil
		}
		if !awaited && (received || !reported) {
			reported = true
			s.logger.Error("a subscription was interrupted", "error", err)
			s.tell(name, nil, err)
		}
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(retryInterval):
		}
	}
}

// read passes messages on until something stops it, and leaves from after the last.
func (s *subscriptions) read(name store.Name, from *store.Position) (received bool, err error) {
	reader, err := s.store.OpenEventReader(s.ctx, name, store.EventReadOptions{From: *from, Follow: true})
	if err != nil {
		return false, err
	}
	defer reader.Close()
	for ; s.ctx.Err() == nil; received = true {
		message, err := reader.Next(s.ctx)
		if err != nil {
			*from = reader.Position()
			return received, err
		}
		s.tell(name, message, nil)
	}
	return received, s.ctx.Err()
}

func (s *subscriptions) tell(name store.Name, message []byte, err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.mutex.Lock()
	receive := s.receivers[name]
	s.mutex.Unlock()
	receive(name.String(), message, err)
}

func (s *subscriptions) close() {
	s.mutex.Lock()
	s.stop()
	s.mutex.Unlock()
	s.running.Wait()
}
