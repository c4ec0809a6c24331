// Package lease gives each byte stream one owner, which Pravega itself does not.
//
// Each scope has a table with two kinds of entry. A session stands for one
// client, which rewrites it twice a second however many streams it owns. A
// claim ties a stream to a session, and counts for as long as that exists.
//
// A newcomer who finds a claim watches its session. If the version moves, the
// owner is alive. If it stands still for a few seconds, the newcomer deletes the
// session, on condition of that version. An owner that was merely cut off then
// finds its session gone, makes it anew, and checks each claim before it appends
// again. Should two writers overlap even so, their conditional appends stop one of them.
package lease

import (
	"context"
	"sync"
	"time"

	"reel/store"
	"reel/store/pravega/internal/segment"
)

// No table of a user can have an underscore in its name.
const tableName = "reel_owners"

// Registry is one client's view of the owners in all scopes.
type Registry struct {
	cluster *segment.Cluster

	mu     sync.Mutex
	scopes map[string]*scope
}

// scope is the registry's part for one table.
type scope struct {
	cluster *segment.Cluster
	table   *segment.Table
	session *session
	others  watcher

	mu   sync.Mutex
	held map[string]*Lease // by key, from the start of Acquire to Release
}

func NewRegistry(cluster *segment.Cluster) *Registry {
	return &Registry{cluster: cluster, scopes: map[string]*scope{}}
}

func (r *Registry) scope(name string) *scope {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.scopes[name] == nil {
		s := &scope{cluster: r.cluster, table: r.cluster.Table(store.Name{Scope: name, Stream: tableName}), held: map[string]*Lease{}}
		s.session = newSession(s.cluster, s.table)
		s.others = watcher{cluster: s.cluster, table: s.table, owners: map[string]string{}, sightings: map[string]sighting{}}
		r.scopes[name] = s
	}
	return r.scopes[name]
}

// Held reports whether this client owns the segment. It asks no server.
func (r *Registry) Held(target *segment.Segment) bool {
	s := r.scope(target.Name.Scope)
	s.mu.Lock()
	defer s.mu.Unlock()
	lease := s.held[claimKey(target)]
	return lease != nil && s.session.vouchesFor(lease.epoch.Load())
}

// Owned reports whether any live client owns the segment. It makes one attempt,
// which takes one round trip unless the owner is new to this client.
func (r *Registry) Owned(ctx context.Context, target *segment.Segment) (bool, error) {
	s := r.scope(target.Name.Scope)
	_, owner, err := s.others.inspect(ctx, claimKey(target))
	return err == nil && s.others.seemsAlive(owner), err
}

// Close ends this client's sessions. Any that it cannot reach will be found silent.
func (r *Registry) Close() {
	ctx, cancel := context.WithTimeout(r.cluster.Context(), time.Second)
	defer cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.scopes {
		s.session.end(ctx)
	}
}
