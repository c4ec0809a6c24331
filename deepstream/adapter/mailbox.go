package adapter

import (
	"sync"
	"time"
)

// mailbox is a queue that never makes a writer wait, and whose one reader takes all that has gathered.
type mailbox[T any] struct {
	news chan struct{}

	mutex  sync.Mutex
	items  []T
	closed bool
}

func newMailbox[T any]() *mailbox[T] { return &mailbox[T]{news: make(chan struct{}, 1)} }

// put refuses items once the mailbox is closed.
func (m *mailbox[T]) put(items ...T) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.closed {
		m.items = append(m.items, items...)
		m.wake()
	}
	return !m.closed
}

// wake makes take return, perhaps with nothing.
func (m *mailbox[T]) wake() {
	select {
	case m.news <- struct{}{}:
	default:
	}
}

// take waits for news, or until the deadline if there is one.
func (m *mailbox[T]) take(deadline <-chan time.Time) (items []T, open bool) {
	select {
	case <-m.news:
	case <-deadline:
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	items, m.items = m.items, nil
	return items, !m.closed
}

func (m *mailbox[T]) close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.closed = true
	m.wake()
}
