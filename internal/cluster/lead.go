package cluster

import (
	"context"
	"errors"
	"maps"
	"time"

	"reel/internal/wait"
	"reel/store"
)

const (
	lockStream = "active-server"
	// The leader appends a mark this often, which shows whether it still owns the stream.
	markInterval = 2 * time.Second
	// mark is not zero, which a server appends that runs everything itself.
	mark = 1
	// For this long, the lock must be refused with no leader among the nodes, to count as such a server's.
	strangerLimit = 4 * time.Second
	// Nobody leads for a few seconds after a leader dies. This long is a problem.
	leaderlessLimit = 15 * time.Second
	// A node that is down is listed for this long.
	mourning = time.Hour
)

// leadership is what a node knows of who leads.
type leadership struct {
	leading bool
	// succeeds says that the last holder of the lock ran every pipeline, and may not know that it has lost it.
	succeeds bool
	// placed says that there has been a leader to decide what this node runs.
	placed  bool
	standby bool

	refusedAt time.Time
	// leaderless and refused count looks, as a peer's silence does.
	leaderless, refused time.Duration
}

func (n *Node) judgeLeader(step time.Duration) {
	followed := n.peers.any(func(p *peer) bool { return p.Leads && p.alive() })
	if n.leading || followed {
		n.leaderless, n.refused, n.standby, n.placed = 0, 0, false, n.placed || followed
		return
	}
	if n.leaderless, n.refused = n.leaderless+step, n.refused+step; time.Since(n.refusedAt) > markInterval {
		n.refused = 0
	}
	n.standby = n.standby || n.refused >= strangerLimit
}

// outranked keeps a node with the wrong key from leading, as it would see no resources to place.
func (n *Node) outranked() bool {
	return n.peers.any(func(p *peer) bool { return p.present() && p.Key != n.self.Key && p.Resources > n.self.Resources })
}

// campaign tries for the lock whenever no leader is being heard.
func (n *Node) campaign(ctx context.Context) {
	for pause := time.Duration(0); wait.For(ctx, pause); {
		var due bool
		n.locked(func() {
			due = !n.outranked() && !n.peers.any(func(p *peer) bool { return p.Leads && p.alive() && p.silence < beatInterval/2 })
		})
		if pause = beatInterval / 5; !due {
			continue
		}
		switch lock, err := n.acquire(ctx); {
		case err == nil:
			n.hold(ctx, lock)
			n.change(func() { n.leading = false })
			closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), markInterval)
			_ = lock.Close(closing) // ownership ends either way
			cancel()
		case errors.Is(err, store.ErrOwned):
			n.locked(func() { n.refusedAt, n.placed = time.Now(), true })
		}
		pause = beatInterval / 2
	}
}

func (n *Node) lockName() store.Name {
	return store.Name{Scope: n.config.Place.Scope, Stream: lockStream}
}

func (n *Node) acquire(ctx context.Context) (store.Writer, error) {
	st, name := n.config.Place.Store, n.lockName()
	lock, err := st.OpenWriter(ctx, name)
	if !errors.Is(err, store.ErrNotFound) {
		return lock, err
	}
	// An account that may not create scopes can still use one that exists.
	scopeErr := st.CreateScope(ctx, name.Scope)
	if err := st.CreateStream(ctx, name, store.StreamConfig{}); err != nil {
		return nil, errors.Join(scopeErr, err)
	}
	return st.OpenWriter(ctx, name)
}

// hold returns when the lock is lost or ctx ends.
func (n *Node) hold(ctx context.Context, lock store.Writer) {
	last, err := n.lastMark(ctx, lock.Offset())
	if err != nil {
		return
	}
	n.change(func() { n.leading, n.succeeds = true, n.succeeds || last != mark })
	for fit := true; fit && n.stillOwns(ctx, lock) && wait.For(ctx, markInterval); {
		n.locked(func() { fit = !n.outranked() })
	}
}

func (n *Node) stillOwns(ctx context.Context, lock store.Writer) bool {
	return n.kernelLocks || errors.Join(lock.Append(ctx, []byte{mark}), lock.Flush(ctx)) == nil
}

func (n *Node) lastMark(ctx context.Context, tail int64) (byte, error) {
	if tail == 0 {
		return mark, nil
	}
	reader, err := n.config.Place.Store.OpenReader(ctx, n.lockName())
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	var last [1]byte
	err = store.ReadFull(ctx, reader, last[:], tail-1)
	if store.IsTruncated(err) {
		return mark, nil
	}
	return last[0], err
}

// lead brings the plan up to date, if that is for this node to do.
func (n *Node) lead(ctx context.Context, began time.Time) error {
	n.mutex.Lock()
	if !n.leading || n.outranked() {
		n.mutex.Unlock()
		return nil
	}
	facts := situation{all: n.all, confirmed: n.confirmed, nodes: n.candidates(), holdPipelines: n.succeeds, now: time.Now()}
	n.mutex.Unlock()

	next := n.plan
	if assignments := n.planner.next(n.plan, facts); n.plan.lost || !maps.Equal(assignments, n.plan.assignments) {
		var err error
		if next, err = n.tables.putPlan(ctx, n.plan, assignments); err != nil {
			return err
		}
		n.planner.revision = next.revision
	}
	var forgotten map[string]store.Version
	n.locked(func() {
		n.plan, n.readAt, n.placed, n.standby = next, began, true, false
		n.succeeds = n.succeeds && !facts.holdPipelines
		forgotten = n.forgotten()
	})
	n.issue()
	for id, version := range forgotten {
		n.tables.forget(ctx, id, version)
	}
	return nil
}

func (n *Node) candidates() map[string]candidate {
	staying := n.self.State == Up
	nodes := map[string]candidate{n.id: {state: n.self.State, takes: staying, proven: staying, maxCameras: n.self.MaxCameras, released: n.self.Released}}
	for id, p := range n.peers.known {
		c := candidate{state: p.state(), maxCameras: p.MaxCameras, released: p.Released}
		if c.state == Up && p.Key != n.self.Key {
			c.state = Leaving
		}
		c.takes = c.state == Up && p.alive()
		c.proven = c.takes && time.Since(p.aliveSince) >= p.probation()
		nodes[id] = c
	}
	return nodes
}

// forgotten lists the nodes whose entries can go, now that the plan gives them nothing.
func (n *Node) forgotten() map[string]store.Version {
	versions := map[string]store.Version{}
	for id, p := range n.peers.known {
		replaced := p.Name == n.self.Name || n.peers.any(func(other *peer) bool { return other.Name == p.Name && other.alive() })
		if p.state() == left || p.state() == Down && (replaced || p.silence > mourning) {
			versions[id] = p.version
		}
	}
	return versions
}
