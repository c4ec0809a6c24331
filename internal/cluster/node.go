// Package cluster spreads cameras and pipelines over the servers that share a store.
// Nodes talk only through its tables, and measure time only by their own monotonic clocks.
//
// Each node rewrites its entry twice a second, and counts another as down when that one's
// has stood still for some looks. The node that owns a stream kept for the purpose leads:
// it writes the plan, by compare-and-swap. Every node runs what the plan gives it.
//
// Two nodes may briefly both run a camera, as its streams admit one writer. Two never run
// a pipeline: a node stops its own doubtLimit after it last read the plan, and the plan
// gives a lost node's to nobody for longer than that.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"reel/internal/manifest"
	"reel/internal/vault"
	"reel/internal/wait"
	"reel/store"
)

const (
	beatInterval = 500 * time.Millisecond
	roundTimeout = 5 * time.Second
	// firstAnswer is how long a starting node waits to be placed. Any longer would cost footage.
	firstAnswer = 1500 * time.Millisecond
	doubtLimit  = 8 * time.Second
	// handOverLimit covers a wait for a key frame at each of the two nodes.
	handOverLimit = 25 * time.Second
	// A leaving node whose work has found no heir for this long stops waiting for one.
	heirPatience = 5 * time.Second
)

// Config needs Place and Name.
type Config struct {
	Place vault.Place
	// Name is for people, and need not be unique.
	Name string
	// MaxCameras is the most that the node takes, or zero for any number.
	MaxCameras int
}

// Work is what a node runs.
type Work interface {
	// Follow is given the orders whenever they change, and does not wait for anything to start or stop.
	Follow(Orders)
	// Ready reports that a camera which is to be Prepared can be taken over.
	Ready(manifest.ID) bool
	// Idle reports that nothing of a resource runs here.
	Idle(manifest.ID) bool
}

// Node is safe for concurrent use.
type Node struct {
	config Config
	tables *tables
	memory *memory
	work   Work
	wake   chan struct{}
	// kernelLocks says that the store takes no stream from a living process, so a leader stays one whatever fails.
	kernelLocks bool

	// Only Run's goroutine uses these.
	planner  planner
	lastBeat string

	// issuing keeps orders in sequence, as Work is called without the mutex.
	issuing sync.Mutex
	issued  Orders

	mutex sync.Mutex
	id    string
	self  beat
	peers peers
	plan  plan
	all   manifest.Set
	// confirmed is false while all may be an outdated copy.
	confirmed bool
	// elsewhere has the cameras that other nodes were last known to run.
	elsewhere map[manifest.ID]bool
	followed  map[manifest.ID]time.Time
	// readAt is when the latest successful reading of the plan began.
	readAt time.Time
	// failed says that the store has failed a round at some time, and failure how it failed the latest.
	failed  bool
	failure error
	leadership
}

// New contacts no store. The node does nothing until Run.
func New(config Config) *Node {
	n := &Node{
		config: config, tables: &tables{place: config.Place}, memory: openMemory(config), wake: make(chan struct{}, 1),
		peers: peers{logger: config.Place.Logger}, followed: map[manifest.ID]time.Time{},
		self: beat{Name: config.Name, Run: rand.Text(), Started: time.Now(), Key: config.Place.Key.Fingerprint("node")[:16], MaxCameras: config.MaxCameras, State: Up},
	}
	n.id, n.elsewhere = n.memory.id, n.memory.recall()
	_, n.kernelLocks = config.Place.Store.(store.Volume)
	return n
}

// SetResources tells the node what there is to place. confirmed says that it was read from the store.
func (n *Node) SetResources(all manifest.Set, confirmed bool) {
	n.change(func() { n.all, n.confirmed, n.self.Resources = all, confirmed, len(all) })
}

// change acts on a change at once, rather than at the next beat.
func (n *Node) change(apply func()) {
	n.locked(apply)
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

func (n *Node) locked(do func()) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	do()
}

// Run takes part until ctx ends. The work must have stopped by then, as others start it at once.
func (n *Node) Run(ctx context.Context, work Work) {
	n.work = work
	var background sync.WaitGroup
	background.Go(func() { n.campaign(ctx) })
	background.Go(func() { n.keepMemory(ctx) })
	// A round may hang, so doubt has a goroutine of its own.
	background.Go(func() {
		for wait.For(ctx, beatInterval/2) {
			n.issue()
		}
	})
	for ticks := time.Tick(beatInterval); ctx.Err() == nil; {
		if err := n.round(ctx); ctx.Err() == nil {
			n.noteRound(err)
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		case <-n.wake:
		}
	}
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	n.locked(func() { n.self.State, n.leading = left, false })
	// Without a farewell this is as a crash: the others find it silent, or its next run carries on.
	if n.beat(farewell) == nil {
		n.memory.retire()
	}
	background.Wait()
	n.memory.close()
}

func (n *Node) noteRound(err error) {
	if err != nil {
		n.config.Place.Logger.Debug("the node is out of touch", "error", err)
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.failure = err; err != nil {
		n.failed = true
		n.peers.excuse()
	}
}

func (n *Node) round(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	began := time.Now()
	if err := n.look(ctx, began); err != nil {
		return err
	}
	if err := n.lead(ctx, began); err != nil && !errors.Is(err, store.ErrConflict) {
		return err
	}
	n.issue()
	n.acknowledge()
	return n.beat(ctx)
}

// look reads the nodes before the plan, so that the plan is no older than what they say of it.
func (n *Node) look(ctx context.Context, began time.Time) error {
	beats, err := n.tables.beats(ctx)
	if err != nil {
		return err
	}
	current, err := n.tables.plan(ctx, n.plan) // this goroutine alone changes it
	if err != nil {
		return err
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	own, listed := beats[n.id]
	switch {
	case !listed || own.Run == n.self.Run:
	case own.State == left: // the leader may be giving its work away
		n.id, listed = rand.Text(), false
	case n.lastBeat != "":
		n.config.Place.Logger.Warn("another node has this one's name and a copy of its state folder; give each its own --node-name")
		n.id, listed = rand.Text(), false
	}
	if delete(beats, n.id); !listed {
		n.lastBeat = ""
	}
	step := n.peers.observe(beats, began, time.Now())
	if n.plan = current; !current.lost {
		n.readAt = began
	}
	n.judgeLeader(step)
	n.elsewhere = map[manifest.ID]bool{}
	for id, a := range n.plan.assignments {
		if id.Kind == manifest.KindCamera && n.peers.present(a.Node) {
			n.elsewhere[id] = true
		}
	}
	return nil
}

// beat writes nothing while the node is alone and has nothing new to say, which spares a disk.
func (n *Node) beat(ctx context.Context) error {
	n.mutex.Lock()
	n.self.Leads, n.self.Follows = n.leading, n.stillFollowed()
	id, own, alone := n.id, n.self, n.peers.none()
	n.mutex.Unlock()
	said := own.String()
	if alone && said == n.lastBeat {
		return nil
	}
	own.Time = time.Now()
	if err := n.tables.putBeat(ctx, id, own); err != nil {
		return err
	}
	n.lastBeat = said
	return nil
}

// HandOver returns when other nodes have taken this one's work, or cannot.
func (n *Node) HandOver() {
	n.change(func() { n.self.State = Leaving })
	began := time.Now()
	for lastMove := began; time.Since(began) < handOverLimit && time.Since(lastMove) < heirPatience; time.Sleep(beatInterval / 10) {
		owed, moving := n.owed()
		if !owed {
			return
		}
		if moving {
			lastMove = time.Now()
		}
	}
	n.config.Place.Logger.Warn("not all work could be handed over; the other nodes will start the rest afresh")
}

// owed reports whether there is work to hand over and a node to take it, and whether any is on its way.
func (n *Node) owed() (owed, moving bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.standby || time.Since(n.readAt) > roundTimeout || !n.peers.any(func(p *peer) bool { return p.state() == Up && p.Key == n.self.Key }) {
		return false, false
	}
	for id, a := range n.plan.assignments {
		if (a.Node == n.id || a.Heir == n.id) && runs(n.all[id]) {
			owed, moving = true, moving || a.Heir != ""
		}
	}
	return owed, moving
}
