package storetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/store"
)

var byteStreamTests = map[string]func(*testing.T, *fixture){
	"AppendsAreJoinedAcrossWriters": func(t *testing.T, f *fixture) {
		w := f.writer()
		part := []byte("one")
		require.NoError(t, w.Append(f.ctx, part, nil, []byte(" two")))
		copy(part, "XXX")
		require.NoError(t, w.Append(f.ctx))
		require.EqualValues(t, 7, w.Offset())
		require.NoError(t, w.Close(f.ctx))
		require.Error(t, w.Append(f.ctx, part), "closed")

		w = f.writer()
		require.EqualValues(t, 7, w.Offset())
		require.NoError(t, f.write(w, " three"))
		require.Equal(t, "one two three", f.contents())
	},

	"DurableFollowsVisible": func(t *testing.T, f *fixture) {
		w := f.writer()
		require.NoError(t, w.Append(f.ctx, []byte("synced")))
		require.NoError(t, w.Sync(f.ctx))
		require.EqualValues(t, 6, w.Durable())
		require.Equal(t, store.Info{Tail: 6, Durable: 6}, f.info())

		require.NoError(t, w.Append(f.ctx, []byte("left")))
		require.Eventually(t, func() bool { return w.Durable() == 10 }, time.Minute, 10*time.Millisecond)
	},

	"SecondWriterIsRefused": func(t *testing.T, f *fixture) {
		expectOwned := func(want bool) {
			owned, err := f.other.Owned(f.ctx, f.name)
			require.NoError(t, err)
			require.Equal(t, want, owned)
		}
		expectOwned(false)
		w := f.writer()
		expectOwned(true)
		for _, client := range []store.Store{f.store, f.other} {
			_, err := client.OpenWriter(f.ctx, f.name)
			require.ErrorIs(t, err, store.ErrOwned)
			require.ErrorContains(t, err, f.name.String())
		}
		require.NoError(t, f.write(w, "incumbent"))
		require.NoError(t, w.Close(f.ctx))
		expectOwned(false)

		next, err := f.other.OpenWriter(f.ctx, f.name)
		require.NoError(t, err)
		require.EqualValues(t, 9, next.Offset())
		require.NoError(t, next.Close(f.ctx))
	},

	"SizeLimit": func(t *testing.T, f *fixture) {
		w, largest := f.writer(), randomBytes(1, store.MaxAppend)
		require.ErrorIs(t, w.Append(f.ctx, largest, []byte("x")), store.ErrTooLarge)
		require.NoError(t, w.Append(f.ctx, largest))
		require.NoError(t, w.Flush(f.ctx))
		require.True(t, string(largest) == f.contents())
	},

	"TailReadWaitsAndCanBeCancelled": func(t *testing.T, f *fixture) {
		w, r := f.writer(), f.reader()
		ctx, cancel := context.WithCancel(f.ctx)
		cancelled, waiting := f.startRead(ctx, r, 0), f.startRead(f.ctx, r, 0)
		cancel()
		require.ErrorIs(t, (<-cancelled).err, context.Canceled)
		require.NoError(t, w.Append(f.ctx, []byte("news")))
		require.Equal(t, readResult{text: "news"}, <-waiting)
	},

	"ReadersNeverSeeHalfAnAppend": testAppendsAreAtomic,
	"RandomReads":                 testRandomReads,

	"Truncation": func(t *testing.T, f *fixture) {
		w, r := f.writer(), f.reader()
		require.NoError(t, f.write(w, "0123456789"))
		require.NoError(t, f.other.Truncate(f.ctx, f.name, 4))
		require.NoError(t, f.other.Truncate(f.ctx, f.name, 2))
		require.ErrorIs(t, f.other.Truncate(f.ctx, f.name, 11), store.ErrOutOfRange)
		require.Equal(t, "456789", f.contents())

		var truncated *store.TruncatedError
		_, err := r.ReadAt(f.ctx, make([]byte, 1), 3)
		require.ErrorAs(t, err, &truncated)
		require.EqualValues(t, 4, truncated.Head)

		require.NoError(t, f.other.Truncate(f.ctx, f.name, 10))
		require.NoError(t, f.write(w, "ab"))
		require.Equal(t, "ab", f.contents())
		require.EqualValues(t, 10, f.info().Head)
	},

	"Sealing": func(t *testing.T, f *fixture) {
		w, r := f.writer(), f.reader()
		require.NoError(t, f.write(w, "end"))
		waiting := f.startRead(f.ctx, r, 3)
		require.NoError(t, f.other.Seal(f.ctx, f.name))
		require.NoError(t, f.other.Seal(f.ctx, f.name))
		require.ErrorIs(t, (<-waiting).err, io.EOF)
		require.ErrorIs(t, f.write(w, "more"), store.ErrSealed)
		_ = w.Close(f.ctx) // it may repeat the failure

		require.Equal(t, store.Info{Tail: 3, Durable: 3, Sealed: true}, f.info())
		_, err := r.ReadAt(f.ctx, make([]byte, 1), 50)
		require.ErrorIs(t, err, io.EOF)
		require.ErrorIs(t, store.ReadFull(f.ctx, r, make([]byte, 4), 0), io.ErrUnexpectedEOF)
		_, err = f.store.OpenWriter(f.ctx, f.name)
		require.ErrorIs(t, err, store.ErrSealed)
		require.NoError(t, f.store.Truncate(f.ctx, f.name, 1))
		require.Equal(t, "nd", f.contents())
	},

	"RewindCutsOrIsUnsupported": func(t *testing.T, f *fixture) {
		w, want := f.writer(), "keep+"
		require.NoError(t, f.write(w, "keepdrop"))
		if err := w.Rewind(f.ctx, 4); errors.Is(err, errors.ErrUnsupported) {
			want = "keepdrop+"
		} else {
			require.NoError(t, err)
		}
		require.NoError(t, f.write(w, "+"))
		require.Equal(t, want, f.contents())
	},
}

func randomBytes(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content) // never fails
	return content
}

func testAppendsAreAtomic(t *testing.T, f *fixture) {
	const size, count = 100_003, 200
	w, r := f.writer(), f.reader()
	written := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < count && err == nil; i++ {
			block := bytes.Repeat([]byte{byte(i)}, size)
			err = w.Append(f.ctx, block[:20], block[20:])
		}
		written <- err
	}()
	var tail int64
	for last := make([]byte, 1); tail < size*count; {
		require.NoError(t, f.ctx.Err())
		info, err := r.Info(f.ctx)
		require.NoError(t, err)
		require.Zero(t, info.Tail%size)
		require.GreaterOrEqual(t, info.Tail, tail)
		if tail = info.Tail; tail > 0 {
			require.NoError(t, store.ReadFull(f.ctx, r, last, tail-1))
			require.EqualValues(t, tail/size-1, last[0])
		}
	}
	require.NoError(t, <-written)
}

func testRandomReads(t *testing.T, f *fixture) {
	random, content := rand.New(rand.NewPCG(1, 2)), randomBytes(2, 5<<20)
	w, r := f.writer(), f.reader()
	for rest := content; len(rest) > 0; {
		n := min(len(rest), 1+random.IntN(1<<random.IntN(19)))
		require.NoError(t, w.Append(f.ctx, rest[:n]))
		rest = rest[n:]
	}
	window := store.NewWindow(r)
	for offset := 0; offset < len(content); {
		n := min(len(content)-offset, 1+random.IntN(1<<random.IntN(20)))
		got, err := window.Bytes(f.ctx, int64(offset), n, int64(len(content)))
		require.NoError(t, err)
		require.True(t, bytes.Equal(content[offset:offset+n], got), "window at %d", offset)
		offset += n + random.IntN(2)*random.IntN(1<<random.IntN(19))
	}
	for range 200 {
		offset := random.IntN(len(content))
		got := make([]byte, min(len(content)-offset, 1+random.IntN(1<<random.IntN(19))))
		require.NoError(t, store.ReadFull(f.ctx, r, got, int64(offset)))
		require.True(t, bytes.Equal(content[offset:offset+len(got)], got), "read at %d", offset)
	}
}
