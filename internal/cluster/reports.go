package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"reel/internal/manifest"
)

// A log is sent for this long after it was last asked for.
const followTime = 10 * time.Second

func reportKey(node string) string { return "report/" + node }

// Publish stores what this node tells the others about its work. It is encrypted, as logs are in it.
func (n *Node) Publish(ctx context.Context, report any) error {
	packed, err := pack(report)
	if err != nil {
		return err
	}
	var key string
	n.locked(func() { key = reportKey(n.id) })
	_, err = n.tables.put(ctx, planTable, unconditional(key, n.config.Place.Key.Seal(key, packed)))
	return err
}

// Fetch reads what a node last published.
func (n *Node) Fetch(ctx context.Context, node string, report any) error {
	key := reportKey(node)
	entry, err := n.tables.get(ctx, key)
	if err != nil {
		return err
	}
	packed, err := n.config.Place.Key.Open(key, entry.Value)
	if err != nil {
		return err
	}
	return unpack(packed, report)
}

// Follow asks the node that runs a resource to publish its log for a while.
func (n *Node) Follow(id manifest.ID) {
	var known bool
	n.locked(func() { _, known = n.followed[id] })
	if note := func() { n.followed[id] = time.Now() }; known {
		n.locked(note)
	} else {
		n.change(note)
	}
}

func (n *Node) stillFollowed() []manifest.ID {
	maps.DeleteFunc(n.followed, func(_ manifest.ID, asked time.Time) bool { return time.Since(asked) > followTime })
	return slices.SortedFunc(maps.Keys(n.followed), compareIDs)
}

// Audience reports whether any node is there to read a report, and which of this one's logs they follow.
func (n *Node) Audience() (present bool, logs []manifest.ID) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, p := range n.peers.known {
		for _, id := range p.Follows {
			if p.present() && n.plan.assignments[id].Node == n.id {
				logs = append(logs, id)
			}
		}
	}
	slices.SortFunc(logs, compareIDs)
	return !n.peers.none(), slices.Compact(logs)
}
