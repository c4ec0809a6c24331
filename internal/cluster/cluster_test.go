package cluster

import (
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/internal/manifest"
	"reel/internal/vault"
	"reel/store"
)

const (
	camera, pipeline = manifest.KindCamera, manifest.KindPipeline
	settling         = 40 * time.Second
)

func simulate(t *testing.T, cameras, pipelines int, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, t.TempDir(), cameras, pipelines)
		defer w.end()
		test(t, w)
	})
}

func cutOff(_ *Config, l *link) { l.cut(true) }

func TestNoPipelineRunsTwiceAndAllSettlesWhateverHappens(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rapid.SyncTest(r, func(r *rapid.T) {
			w := newWorld(r, t.TempDir(), 7, 4)
			defer w.end()
			names, nodes := []string{"a", "b", "c"}, make([]*simulated, 3)
			for range rapid.IntRange(3, 12).Draw(r, "steps") {
				i := rapid.IntRange(0, 2).Draw(r, "node")
				switch action := rapid.SampledFrom([]string{"cut", "mend", "kill", "leave"}).Draw(r, "action"); {
				case nodes[i] == nil:
					nodes[i] = w.start(names[i])
				case action == "kill":
					nodes[i].kill()
					nodes[i] = nil
				case action == "leave":
					nodes[i].leave()
					nodes[i] = nil
				default:
					nodes[i].link.cut(action == "cut")
				}
				time.Sleep(time.Duration(rapid.SampledFrom([]int{0, 300, 1100, 3700, 6000, 15000}).Draw(r, "ms")) * time.Millisecond)
			}
			for i := range nodes {
				if nodes[i] == nil {
					nodes[i] = w.start(names[i])
				}
				nodes[i].link.cut(false)
			}
			time.Sleep(settling)
			time.Sleep(max(nodes[0].probation(), nodes[1].probation(), nodes[2].probation()))
			w.requireSpread(nodes...)
		})
	})
}

func TestEachNodeInTurnHandsEverythingOver(t *testing.T) {
	simulate(t, 9, 3, func(t *testing.T, w *world) {
		nodes := []*simulated{w.start("a"), w.start("b"), w.start("c")}
		for i, s := range nodes {
			time.Sleep(settling)
			w.requireSpread(nodes...)
			began := time.Now()
			s.HandOver()
			assert.Less(t, time.Since(began), 10*time.Second)
			time.Sleep(beatInterval)
			w.requireSpread(nodes[(i+1)%3], nodes[(i+2)%3])
			s.stop()
			nodes[i] = w.start(s.config.Name)
		}
	})
}

func TestANodeThatStartsDuringAPartitionWaitsForThePipelines(t *testing.T) {
	simulate(t, 2, 1, func(t *testing.T, w *world) {
		a := w.start("a")
		time.Sleep(time.Minute)
		a.link.cut(true)
		b := w.start("b")
		time.Sleep(5 * time.Second)
		assert.Equal(t, 2, b.count(camera))
		assert.Equal(t, []string{"node a is down, or cut off from the store"}, b.Problems())
		assert.Contains(t, b.Locate(manifest.ID{Kind: pipeline, Scope: "yard", Name: "0"}).Reason, "its node was lost")
		time.Sleep(quarantine)
		assert.Equal(t, Unconfirmed, a.Role())
		assert.Equal(t, [2]int{0, 1}, [2]int{a.count(pipeline), b.count(pipeline)})
		time.Sleep(mourning)
		assert.Empty(t, b.Problems())
	})
}

func TestAnOutageMovesNothingEvenIfTheStoreComesBackEmpty(t *testing.T) {
	simulate(t, 6, 2, func(t *testing.T, w *world) {
		a, b := w.start("a"), w.start("b")
		time.Sleep(settling)
		var before map[manifest.ID]Duty
		w.locked(func() { before = maps.Clone(b.duties) })
		for _, emptied := range []bool{false, true} {
			a.link.cut(true)
			b.link.cut(true)
			time.Sleep(time.Minute)
			assert.Equal(t, [2]int{3, 0}, b.running())
			if emptied {
				w.locked(func() { w.tables, w.owner, w.marks = map[string]map[string]store.Entry{}, nil, nil })
			}
			a.link.cut(false)
			time.Sleep(recoveryGrace)
			b.link.cut(false)
			time.Sleep(2 * time.Second)
			w.locked(func() { assert.Equal(t, before, b.duties) })
		}
	})
}

func TestANodeThatKeepsFallingSilentWaitsEverLongerForAShare(t *testing.T) {
	simulate(t, 4, 0, func(t *testing.T, w *world) {
		a := w.start("a")
		time.Sleep(time.Second)
		b := w.start("b")
		time.Sleep(settling)
		fall := func(probation time.Duration) {
			b.link.cut(true)
			time.Sleep(5 * time.Second)
			b.link.cut(false)
			time.Sleep(probation)
			require.Equal(t, 4, a.count(camera), "before %s", probation)
			time.Sleep(10 * time.Second)
			require.Equal(t, 2, b.count(camera), "after %s", probation)
		}
		for _, probation := range []time.Duration{2 * time.Second, 8 * time.Second, 32 * time.Second} {
			fall(probation)
		}
		time.Sleep(pardon)
		fall(2 * time.Second)
	})
}

func TestAStartWithoutTheStoreLeavesOtherNodesCamerasAlone(t *testing.T) {
	simulate(t, 6, 2, func(t *testing.T, w *world) {
		a := w.start("a", cutOff)
		time.Sleep(time.Second)
		assert.Equal(t, [2]int{6, 0}, a.running())
		a.link.cut(false)
		w.start("b")
		time.Sleep(settling)
		a.kill()
		a = w.start("a", cutOff)
		time.Sleep(time.Second)
		assert.Equal(t, [2]int{3, 0}, a.running())
	})
}

func TestNodesStandByForAServerThatRunsEverythingItself(t *testing.T) {
	simulate(t, 4, 2, func(t *testing.T, w *world) {
		stranger := &link{world: w}
		w.owner, w.marks = stranger, []byte{0}
		a, b := w.start("a"), w.start("b")
		for range 100 {
			time.Sleep(100 * time.Millisecond)
			require.Zero(t, a.count(camera)+b.count(camera)+a.count(pipeline)+b.count(pipeline))
		}
		assert.Equal(t, Standby, a.Role())

		stranger.cut(true) // it stops its pipelines 10 s from now
		time.Sleep(12 * time.Second)
		assert.Equal(t, [2]int{4, 0}, [2]int{a.count(camera) + b.count(camera), a.count(pipeline) + b.count(pipeline)})
		time.Sleep(settling)
		w.requireSpread(a, b)

		stranger.cut(false)
		w.locked(func() { w.owner = stranger }) // it starts its pipelines 10 s from now
		time.Sleep(9 * time.Second)
		assert.Zero(t, a.count(camera)+b.count(camera)+a.count(pipeline)+b.count(pipeline))
	})
}

func TestANodeWithAnotherKeyNeitherLeadsNorWorks(t *testing.T) {
	simulate(t, 4, 1, func(t *testing.T, w *world) {
		other, err := vault.LoadKey(filepath.Join(w.folder, "other-key"))
		require.NoError(t, err)
		wrong := w.start("wrong", func(config *Config, _ *link) { config.Place.Key = other })
		time.Sleep(time.Second)
		a := w.start("a")
		time.Sleep(5 * time.Second)
		w.requireSpread(a)
		assert.False(t, wrong.Leads())
		require.Len(t, a.Problems(), 1)
		assert.Contains(t, a.Problems()[0], "node wrong has another key")
	})
}

func TestACopiedStateFolderEndsAsTwoNodes(t *testing.T) {
	simulate(t, 4, 0, func(t *testing.T, w *world) {
		a, copied := w.start("a"), t.TempDir()
		time.Sleep(time.Second)
		require.NoError(t, os.CopyFS(copied, os.DirFS(filepath.Join(w.folder, "a"))))
		twin := w.start("a", func(config *Config, _ *link) { config.Place.Folder = copied })
		time.Sleep(settling)
		w.requireSpread(a, twin)
		assert.NotEqual(t, a.Name(), twin.Name())
	})
}

func TestFullNodesLeaveCamerasWaiting(t *testing.T) {
	simulate(t, 5, 0, func(t *testing.T, w *world) {
		small := func(config *Config, _ *link) { config.MaxCameras = 2 }
		a, b := w.start("a", small), w.start("b", small)
		time.Sleep(settling)
		assert.Equal(t, [2]int{2, 2}, [2]int{a.count(camera), b.count(camera)})
		assert.Contains(t, b.Locate(manifest.ID{Kind: camera, Scope: "yard", Name: "4"}).Reason, "--max-cameras")
		began := time.Now()
		a.leave()
		assert.Less(t, time.Since(began), heirPatience+time.Second)
		c := w.start("c")
		time.Sleep(settling)
		w.requireSpread(b, c)
	})
}

func TestTheStoreIsAskedNoMoreFor4000CamerasThanFor4(t *testing.T) {
	calls := map[int]int{}
	for _, cameras := range []int{4, 4000} {
		simulate(t, cameras, 0, func(_ *testing.T, w *world) {
			a := w.start("a", cutOff)
			b := w.start("b")
			time.Sleep(time.Second)
			b.change(func() { b.self.State = Leaving })
			a.link.cut(false)
			time.Sleep(10 * time.Second)
			w.requireSpread(a)
			w.locked(func() { w.calls = 0 })
			time.Sleep(5 * time.Second)
			w.locked(func() { calls[cameras] = w.calls })
		})
	}
	assert.InEpsilon(t, calls[4], calls[4000], 0.2)
}

func TestAWrongClockIsToldAndIsNoSignOfLifeOrDeath(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, -5 * time.Second, 0, 5 * time.Second, time.Hour} {
		ps, now := peers{logger: slog.New(slog.DiscardHandler)}, time.Now()
		var b beat
		for i := range 20 {
			if now = now.Add(beatInterval); i < 10 {
				b = beat{State: Up, Time: now.Add(skew - 100*time.Millisecond).Round(0), version: store.Version(i)}
			}
			if ps.observe(map[string]beat{"b": b}, now, now); i == 9 {
				assert.Equal(t, skew, ps.known["b"].clockOffset())
			}
			assert.Equal(t, i >= 15, ps.known["b"].state() == Down, "look %d, skew %s", i, skew)
		}
	}
}
