package pravega_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/pravega"
)

const ownStream = "REEL_TEST_OWN_STREAM"

func TestMain(m *testing.M) {
	if name, err := store.ParseName(os.Getenv(ownStream)); err == nil {
		fmt.Println(own(name))
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed, or its parent ends
		return
	}
	m.Run()
}

// own is the work of a child process.
func own(name store.Name) error {
	ctx := context.Background()
	client, err := pravega.Open(ctx, os.Getenv("PRAVEGA_CONTROLLER_URI"), pravega.Options{})
	if err != nil {
		return err
	}
	w, err := client.OpenWriter(ctx, name)
	if err != nil {
		return err
	}
	if err := w.Append(ctx, []byte("killed")); err != nil {
		return err
	}
	return w.Flush(ctx)
}

func (f *fixture) awaitOwned(name store.Name, want bool) {
	f.eventually(fmt.Sprint("Owned is ", want), func() bool {
		owned, err := f.direct.Owned(f.ctx, name)
		return err == nil && owned == want
	})
}

func TestOwnershipDiesWithItsProcess(t *testing.T) {
	f := plainFixture(t)
	name := f.create("stream", 1)
	child := exec.CommandContext(f.ctx, os.Args[0])
	child.Env = append([]string{ownStream + "=" + name.String()}, f.server.Env...)
	_, err := child.StdinPipe()
	require.NoError(t, err)
	output, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	outcome, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "<nil>\n", outcome)

	_, err = f.direct.OpenWriter(f.ctx, name)
	require.ErrorIs(t, err, store.ErrOwned)
	require.ErrorContains(t, err, fmt.Sprint("process ", child.Process.Pid))

	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	f.awaitOwned(name, false)
	require.NoError(t, f.write(f.writer(f.direct, name), ", then replaced"))
	require.Equal(t, "killed, then replaced", string(f.contents(name)))
}

func TestCutOffOwnerLosesOnlyWhatWasTaken(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	taken, kept := f.create("taken", 1), f.create("kept", 1)
	former, keeper := f.writer(client, taken), f.writer(client, kept)
	require.NoError(t, f.write(former, "old"))

	network.setClosed(true)
	require.NoError(t, former.Append(f.ctx, []byte("stale")))
	require.NoError(t, keeper.Append(f.ctx, []byte("late")))
	successor := f.writer(f.direct, taken)
	network.setClosed(false)

	// The successor has not appended yet, so only the lease can stop the former owner.
	require.ErrorIs(t, former.Close(f.ctx), store.ErrFenced)
	require.NoError(t, keeper.Flush(f.ctx))
	require.NoError(t, f.write(successor, " new"))
	require.Equal(t, "old new", string(f.contents(taken)))
	require.Equal(t, "late", string(f.contents(kept)))
	third := f.server.Open(t)
	for _, name := range []store.Name{taken, kept} {
		_, err := third.OpenWriter(f.ctx, name)
		require.ErrorIs(t, err, store.ErrOwned)
	}
}

func TestWriterThatTakesNoLeaseFencesTheOwner(t *testing.T) {
	f := plainFixture(t)
	name := f.create("stream", 1)
	owner := f.writer(f.direct, name)
	intruder, err := f.direct.OpenEventWriter(f.ctx, name)
	require.NoError(t, err)
	require.NoError(t, intruder.Write(f.ctx, "", nil))
	require.NoError(t, intruder.Close(f.ctx))

	// The first is as long as the intruder's event, so the second names the true offset.
	_ = owner.Append(f.ctx, make([]byte, store.EventHeaderSize))
	require.ErrorIs(t, f.write(owner, "second"), store.ErrFenced)
	require.Len(t, f.contents(name), store.EventHeaderSize)
}

func TestWriterClosedDuringAnOutageLetsGoAfterIt(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	name := f.create("stream", 1)
	w := f.writer(client, name)
	f.writer(client, f.create("keeps-the-session-alive", 1))

	network.setClosed(true)
	require.NoError(t, w.Append(f.ctx, []byte("dropped")))
	require.ErrorIs(t, w.Close(f.within(100*time.Millisecond)), context.DeadlineExceeded)
	network.setClosed(false)
	f.awaitOwned(name, false)
	require.Zero(t, f.writer(f.direct, name).Offset())
}

func TestOneOfManyNewcomersWins(t *testing.T) {
	f := plainFixture(t)
	name, outcomes := f.create("stream", 1), make(chan error)
	const newcomers = 6
	for range newcomers {
		client := f.server.Open(t)
		go func() {
			_, err := client.OpenWriter(f.ctx, name)
			outcomes <- err
		}()
	}
	winners := 0
	for range newcomers {
		if err := <-outcomes; err == nil {
			winners++
		} else {
			require.ErrorIs(t, err, store.ErrOwned)
		}
	}
	require.Equal(t, 1, winners)
}

func TestNewcomerAfterAnOutageWaitsForASlowOwner(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	name := f.create("stream", 1)
	owner := f.writer(client, name)
	network.setClosed(true)
	require.NoError(t, owner.Append(f.ctx, []byte("buffered")))
	time.Sleep(5 * time.Second) // the outage, which the newcomer starts too late to see

	defer time.AfterFunc(4*time.Second, func() { network.setClosed(false) }).Stop()
	_, err := f.server.Open(t).OpenWriter(f.ctx, name)
	require.ErrorIs(t, err, store.ErrOwned)
	require.NoError(t, owner.Close(f.ctx))
	require.Equal(t, "buffered", string(f.contents(name)))
}
