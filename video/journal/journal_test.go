package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/store"
	"reel/store/local"
)

var errKilled = errors.New("killed")

// mortal is a store whose user dies after some number of steps, and whose appends become durable only on request.
type mortal struct {
	store.Store
	steps   int
	durable int64
}

// step may die before a write, or after it.
func (m *mortal) step(write func() error) error {
	if m.steps--; m.steps < 0 {
		return errKilled
	}
	if err := write(); err != nil {
		return err
	}
	if m.steps--; m.steps < 0 {
		return errKilled
	}
	return nil
}

type mortalWriter struct {
	store.Writer
	*mortal
}

func (m *mortal) OpenWriter(ctx context.Context, name store.Name) (store.Writer, error) {
	writer, err := m.Store.OpenWriter(ctx, name)
	return mortalWriter{writer, m}, err
}

func (w mortalWriter) Append(ctx context.Context, parts ...[]byte) error {
	return w.step(func() error { return w.Writer.Append(ctx, parts...) })
}

func (w mortalWriter) Durable() int64                  { return w.durable }
func (w mortalWriter) Sync(context.Context) error      { w.durable = w.Offset(); return nil }
func (w mortalWriter) Close(ctx context.Context) error { return w.Writer.Close(ctx) }

type mortalTable struct {
	store.Table
	*mortal
}

func (m *mortal) OpenTable(ctx context.Context, name store.Name) (store.Table, error) {
	table, err := m.Store.OpenTable(ctx, name)
	return mortalTable{table, m}, err
}

func (t mortalTable) Put(ctx context.Context, entries ...store.Entry) (versions []store.Version, err error) {
	err = t.step(func() error {
		versions, err = t.Table.Put(ctx, entries...)
		return err
	})
	return versions, err
}

// countTo writes the numbers below end as events, and keeps the next as its state.
func countTo(ctx context.Context, st *mortal, stream store.Name, end, batch int) error {
	j, err := Open(ctx, st, stream, nil)
	if err != nil {
		return err
	}
	defer j.Close(ctx)
	next, _ := strconv.Atoi(string(j.State()))
	for next < end && err == nil {
		var events [][]byte
		for ; len(events) < batch && next < end; next++ {
			events = append(events, []byte(strconv.Itoa(next)))
		}
		err = j.Commit(ctx, []byte(strconv.Itoa(next)), events)
	}
	return err
}

func TestEventsAreStoredOnceThroughKillsPowerCutsAndOtherWriters(t *testing.T) {
	// Power cuts are simulated, so real flushing would only make the test slow.
	root, err := os.MkdirTemp("/dev/shm", "journal")
	require.NoError(t, err)
	defer os.RemoveAll(root)
	st, err := local.Open(root, local.Options{})
	require.NoError(t, err)
	defer st.Close()
	ctx, streams := t.Context(), 0
	require.NoError(t, st.CreateScope(ctx, "yard"))

	rapid.Check(t, func(t *rapid.T) {
		const end = 40
		streams++
		stream, dying := store.Name{Scope: "yard", Stream: fmt.Sprint("events", streams)}, &mortal{Store: st}
		for range rapid.IntRange(1, 6).Draw(t, "lives") {
			dying.steps = rapid.IntRange(0, 14).Draw(t, "steps")
			if err := countTo(ctx, dying, stream, end, rapid.IntRange(1, 4).Draw(t, "batch")); err != nil {
				require.ErrorIs(t, err, errKilled)
			}
			writer, err := st.OpenWriter(ctx, stream)
			require.NoError(t, err)
			if rapid.Bool().Draw(t, "power cut") {
				require.NoError(t, writer.Rewind(ctx, dying.durable))
			}
			if rapid.Bool().Draw(t, "another writer") {
				header, _ := store.EventHeader(1)
				require.NoError(t, writer.Append(ctx, header[:], []byte("x")))
				dying.durable = writer.Offset()
			}
			require.NoError(t, writer.Close(ctx))
		}
		dying.steps = 1000
		require.NoError(t, countTo(ctx, dying, stream, end, 7))

		var expected []string
		for number := range end {
			expected = append(expected, strconv.Itoa(number))
		}
		require.Equal(t, expected, slices.DeleteFunc(readAll(ctx, t, st, stream), func(event string) bool { return event == "x" }))
	})
}

func readAll(ctx context.Context, t *rapid.T, st store.Store, stream store.Name) (events []string) {
	reader, err := st.OpenEventReader(ctx, stream, store.EventReadOptions{})
	require.NoError(t, err)
	defer reader.Close()
	for {
		event, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return events
		}
		require.NoError(t, err)
		events = append(events, string(event))
	}
}
