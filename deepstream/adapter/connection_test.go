package adapter

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/deepstream/adapter/adaptertest"
	"reel/internal/reeltest"
	"reel/store"
)

// faultyStore is a real store whose event writers first ask the test.
type faultyStore struct {
	store.Store
	beforeWrite func(event []byte) error
	beforeSync  func(context.Context) error
}

type faultyWriter struct {
	store.EventWriter
	faults faultyStore
}

// Close leaves the store to the test, which reads it afterwards.
func (faultyStore) Close() error { return nil }

func (s faultyStore) OpenEventWriter(ctx context.Context, name store.Name) (store.EventWriter, error) {
	writer, err := s.Store.OpenEventWriter(ctx, name)
	return faultyWriter{writer, s}, err
}

func (w faultyWriter) Write(ctx context.Context, key string, event []byte) error {
	if before := w.faults.beforeWrite; before != nil {
		if err := before(event); err != nil {
			return err
		}
	}
	return w.EventWriter.Write(ctx, key, event)
}

func (w faultyWriter) Sync(ctx context.Context) error {
	if before := w.faults.beforeSync; before != nil {
		if err := before(ctx); err != nil {
			return err
		}
	}
	return w.EventWriter.Sync(ctx)
}

// awayUntil is a store that answers once back is closed.
func awayUntil(back <-chan struct{}) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-back:
			return nil
		case <-ctx.Done():
			return store.ErrUnavailable
		}
	}
}

func connectTo(st faultyStore, maxBuffer int64, timeout time.Duration) *Connection {
	return newConnection(st, Settings{AllowCreateScope: true, MaxBuffer: maxBuffer, Timeout: timeout}, quiet)
}

func TestTopicsHoldJustWhatWasReportedStoredInOrder(t *testing.T) {
	t.Parallel()
	folder, round := reeltest.Folder(t), 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		refuseMarked := func(event []byte) error {
			if strings.HasPrefix(string(event), "true") {
				return syscall.ENOSPC
			}
			return nil
		}
		c := connectTo(faultyStore{Store: folder, beforeWrite: refuseMarked}, rapid.Int64Range(1, 2000).Draw(t, "buffer"), reeltest.Patience)
		type sent struct {
			topic, text string
			err         error
		}
		all := make([]sent, rapid.IntRange(1, 12).Draw(t, "count"))
		var asynchronous, calledBack []int
		for i := range all {
			m, doomed := &all[i], rapid.IntRange(0, 5).Draw(t, "luck") == 5
			m.topic, m.text = fmt.Sprintf("yard/%d-%d", round, rapid.IntRange(0, 1).Draw(t, "topic")), fmt.Sprint(doomed, i)
			if rapid.IntRange(0, 3).Draw(t, "manner") == 3 {
				m.err = c.Send(m.topic, []byte(m.text))
				continue
			}
			asynchronous = append(asynchronous, i)
			require.NoError(t, c.SendAsync(m.topic, []byte(m.text), func(err error) { m.err, calledBack = err, append(calledBack, i) }))
		}
		_ = c.Disconnect() // it fails or not by which messages were left
		require.Equal(t, asynchronous, calledBack)
		want, hadFailure := map[string][]string{}, map[string]bool{}
		for _, m := range all {
			hadFailure[m.topic] = hadFailure[m.topic] || strings.HasPrefix(m.text, "true")
			if m.err == nil {
				want[m.topic] = append(want[m.topic], m.text)
			} else {
				require.True(t, hadFailure[m.topic], "%s failed for no reason: %v", m.text, m.err)
			}
		}
		for topic := range hadFailure {
			require.Equal(t, want[topic], adaptertest.Messages(t, folder, topic))
		}
	})
}

func TestATopicWorksAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	folder := reeltest.Folder(t)
	var broken atomic.Bool
	c := connectTo(faultyStore{Store: folder, beforeSync: func(context.Context) error {
		return map[bool]error{true: syscall.EIO}[broken.Swap(false)]
	}}, 1<<20, reeltest.Patience)
	broken.Store(true)
	require.ErrorIs(t, c.Send("yard/seen", []byte("doubtful")), syscall.EIO)
	require.NoError(t, c.Send("yard/seen", []byte("sure")))
	require.NoError(t, c.Disconnect())
	assert.Contains(t, adaptertest.Messages(t, folder, "yard/seen"), "sure")
	assert.ErrorIs(t, c.Send("yard/seen", nil), ErrDisconnected)
	assert.ErrorIs(t, c.Send("yard/other", nil), ErrDisconnected)
}

func TestAnOutageWithinTheBufferLosesNothing(t *testing.T) {
	t.Parallel()
	folder, back := reeltest.Folder(t), make(chan struct{})
	c := connectTo(faultyStore{Store: folder, beforeSync: awayUntil(back)}, 1<<20, reeltest.Patience)
	var durable atomic.Int64
	for range 1000 {
		require.NoError(t, c.SendAsync("yard/seen", []byte("text"), func(err error) {
			assert.NoError(t, err)
			durable.Add(1)
		}))
	}
	time.Sleep(2 * commitInterval)
	assert.Zero(t, durable.Load(), "reported before it was durable")
	close(back)
	require.NoError(t, c.Disconnect())
	assert.EqualValues(t, 1000, durable.Load())
}

func TestAStoreThatStaysAwayBoundsMemoryAndWaiting(t *testing.T) {
	t.Parallel()
	const size, fitting = 1000, 10
	c := connectTo(faultyStore{Store: reeltest.Folder(t), beforeSync: awayUntil(nil)}, fitting*(size+messageOverhead), 300*time.Millisecond)
	require.ErrorContains(t, c.Send("yard/seen", make([]byte, size)), "not stored within 300ms")
	failed := 0
	count := func(err error) {
		assert.ErrorIs(t, err, store.ErrUnavailable)
		failed++
	}
	for range fitting - 1 {
		require.NoError(t, c.SendAsync("yard/seen", make([]byte, size), count))
	}
	require.ErrorContains(t, c.SendAsync("yard/seen", make([]byte, size), count), "the buffer has been full")
	require.ErrorContains(t, c.Disconnect(), "10 of the last messages could not be stored")
	assert.Equal(t, fitting-1, failed)
}

func TestATrickleSharesCommits(t *testing.T) {
	t.Parallel()
	var commits atomic.Int64
	c := connectTo(faultyStore{Store: reeltest.Folder(t), beforeSync: func(context.Context) error {
		commits.Add(1)
		return nil
	}}, 1<<20, reeltest.Patience)
	var reported sync.WaitGroup
	start := time.Now()
	for range 50 {
		reported.Add(1)
		require.NoError(t, c.SendAsync("yard/seen", nil, func(error) { reported.Done() }))
		time.Sleep(5 * time.Millisecond)
	}
	reported.Wait()
	assert.LessOrEqual(t, commits.Load(), 1+int64(time.Since(start)/commitInterval))
	require.NoError(t, c.Disconnect())
}

func TestCallbacksMaySendAndSubscribe(t *testing.T) {
	t.Parallel()
	c := connectTo(faultyStore{Store: reeltest.Folder(t)}, 1, reeltest.Patience)
	answer := make(chan string)
	require.NoError(t, c.Subscribe([]string{"yard/questions"}, func(_ string, question []byte, _ error) {
		assert.NoError(t, c.Subscribe([]string{"yard/answers"}, func(_ string, message []byte, _ error) { answer <- string(message) }))
		assert.NoError(t, c.Send("yard/answers", append(question, '!')))
	}))
	require.NoError(t, c.SendAsync("yard/first", nil, func(error) { assert.NoError(t, c.Send("yard/questions", []byte("there"))) }))
	assert.Equal(t, "there!", <-answer)
	require.NoError(t, c.Disconnect())
}

func TestASubscriptionOutlivesTruncationAndDeletion(t *testing.T) {
	t.Parallel()
	folder := reeltest.Folder(t)
	c := connectTo(faultyStore{Store: folder}, 1<<20, reeltest.Patience)
	news, proceed := make(chan string), make(chan struct{})
	require.NoError(t, c.Subscribe([]string{"yard/seen"}, func(_ string, message []byte, err error) {
		if err != nil {
			message = []byte(err.Error())
		}
		news <- string(message)
		<-proceed
	}))
	require.NoError(t, c.Send("yard/seen", []byte("one")))
	assert.Equal(t, "one", <-news)
	require.NoError(t, errors.Join(c.Send("yard/seen", []byte("two")), c.Send("yard/seen", []byte("three"))))
	require.NoError(t, folder.Truncate(t.Context(), folder.Name("seen"), 2*(store.EventHeaderSize+3)))
	close(proceed)
	assert.Contains(t, <-news, "has been truncated")
	assert.Equal(t, "three", <-news)

	require.NoError(t, folder.DeleteStream(t.Context(), folder.Name("seen")))
	assert.Contains(t, <-news, "not found")
	require.ErrorIs(t, c.Send("yard/seen", []byte("lost")), store.ErrNotFound)
	require.NoError(t, c.Send("yard/seen", []byte("four")))
	assert.Equal(t, "four", <-news)
	require.NoError(t, c.Disconnect())
}
