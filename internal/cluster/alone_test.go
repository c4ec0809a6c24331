package cluster

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const moment = 300 * time.Millisecond

// everything is what these tests' nodes have to run.
var everything = [2]int{5, 2}

func simulateAlone(t *testing.T, test func(*testing.T, *world)) {
	simulate(t, everything[0], everything[1], test)
}

func (s *simulated) requireNothingStopped(t *testing.T) {
	t.Helper()
	require.Equal(t, everything, s.running())
	s.link.locked(func() { assert.Zero(t, s.stops) })
}

func TestALoneNodeStartsAtOnceAfterACrashAndThenWritesNothing(t *testing.T) {
	simulateAlone(t, func(t *testing.T, w *world) {
		a := w.start("a", onFolder)
		time.Sleep(100 * time.Millisecond)
		w.requireSpread(a)
		a.kill()
		w.locked(func() { w.owner = nil })
		a = w.start("a", onFolder)
		time.Sleep(100 * time.Millisecond)
		w.requireSpread(a)
		time.Sleep(5 * time.Second)
		a.leave()
		a = w.start("renamed", onFolder)
		time.Sleep(100 * time.Millisecond)
		w.requireSpread(a)

		time.Sleep(5 * time.Second)
		w.locked(func() { w.writes = 0 })
		time.Sleep(time.Minute)
		w.locked(func() { assert.Zero(t, w.writes) })
		assert.Len(t, a.Members(), 1)
	})
}

func TestALoneNodeRunsOnWhileItsFolderIsAway(t *testing.T) {
	simulateAlone(t, func(t *testing.T, w *world) {
		a := w.start("a", onFolder)
		time.Sleep(time.Second)
		a.link.cut(true)
		time.Sleep(time.Minute)
		assert.Equal(t, Active, a.Role())
		a.link.cut(false)
		time.Sleep(time.Second)
		a.requireNothingStopped(t)
	})
}

func TestALoneNodeThatIsRestartedOnAFullDiskRunsEverything(t *testing.T) {
	simulateAlone(t, func(t *testing.T, w *world) {
		a := w.start("a", onFolder)
		time.Sleep(time.Second)
		w.locked(func() { w.full = true })
		a.leave()
		a = w.start("a", onFolder)
		time.Sleep(moment)
		a.requireNothingStopped(t)
		require.Len(t, a.Problems(), 1)
		assert.Contains(t, a.Problems()[0], "no space left")
		w.locked(func() { w.full = false })
		time.Sleep(settling)
		a.requireNothingStopped(t)
		assert.Empty(t, a.Problems())
	})
}

func TestALoneNodeRecordsAtOnceUnderANewNameAfterACrash(t *testing.T) {
	for _, full := range []bool{false, true} {
		simulateAlone(t, func(t *testing.T, w *world) {
			a := w.start("a", onFolder)
			time.Sleep(time.Second)
			a.kill()
			w.locked(func() { w.owner, w.full = nil, full })
			renamed := w.start("renamed", onFolder)
			time.Sleep(moment)
			assert.Equal(t, everything[0], renamed.count(camera))
			time.Sleep(settling)
			w.locked(func() { w.full = false })
			time.Sleep(settling)
			renamed.requireNothingStopped(t)
		})
	}
}

func TestALoneNodeThatIsRestartedDuringAnOutageKeepsWhatItBuffers(t *testing.T) {
	for _, name := range []string{"a", "renamed"} {
		simulateAlone(t, func(t *testing.T, w *world) {
			a := w.start("a")
			time.Sleep(time.Second)
			a.link.cut(true)
			a.leave()
			a = w.start(name, cutOff)
			time.Sleep(time.Minute)
			assert.Equal(t, everything[0], a.count(camera))
			a.link.cut(false)
			time.Sleep(settling)
			a.requireNothingStopped(t)
		})
	}
}

func TestAnIdentityThatHasLeftIsNotTakenUpAgain(t *testing.T) {
	simulateAlone(t, func(t *testing.T, w *world) {
		a := w.start("a")
		time.Sleep(time.Second)
		a.leave()
		// A power cut undoes the file's removal.
		require.NoError(t, os.WriteFile(filepath.Join(w.folder, "a", "node-a"), []byte(a.id), 0o600))
		again := w.start("a")
		time.Sleep(moment)
		again.requireNothingStopped(t)
		again.locked(func() { assert.NotEqual(t, a.id, again.id) })
	})
}
