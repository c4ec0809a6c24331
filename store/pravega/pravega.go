// Package pravega is a store on a Pravega cluster, through a client of its own.
//
// Calls that look something up, open something or read stored bytes fail within
// seconds while the cluster is away. Open writers, and reads that wait at the
// tail, wait for it to return.
package pravega

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"reel/store"
	"reel/store/pravega/internal/auth"
	"reel/store/pravega/internal/controller"
	"reel/store/pravega/internal/lease"
	"reel/store/pravega/internal/segment"
)

// connectTimeout covers a connection with its TLS handshake and greeting.
const connectTimeout = 5 * time.Second

// Options may all be left out.
type Options struct {
	// KeycloakFile is a keycloak.json. By default the credentials come from
	// $KEYCLOAK_SERVICE_ACCOUNT_FILE, or else from $pravega_client_auth_*.
	KeycloakFile string
	// Logger hears of outages. The default is slog.Default().
	Logger *slog.Logger
	// Getenv looks up the credentials and the certificate path. The default is os.Getenv.
	Getenv func(name string) string
	// Dial connects to the controller and the segment stores. The default is plain TCP.
	Dial func(ctx context.Context, address string) (net.Conn, error)
}

// Store implements store.Store.
type Store struct {
	cluster    *segment.Cluster
	controller *controller.Client
	leases     *lease.Registry

	creations       *semaphore.Weighted
	taggedCreations [tagParts]*semaphore.Weighted

	// byteStreams maps a store.Name to its one *segment.Segment, as last seen.
	byteStreams sync.Map
}

var _ store.Store = (*Store)(nil)

// Open takes a controller's address as [scheme://]host:port. It checks the
// settings but contacts no server.
func Open(_ context.Context, uri string, options Options) (*Store, error) {
	address, secure, err := parseURI(uri)
	if err != nil {
		return nil, err
	}
	config := controller.Config{Address: address, Dial: options.Dial, ConnectTimeout: connectTimeout}
	if config.Dial == nil {
		config.Dial = func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
	}
	env := auth.Environment(options.Getenv)
	if env == nil {
		env = os.Getenv
	}
	if secure {
		if config.TLS, err = env.ClusterTLS(); err != nil {
			return nil, err
		}
	}
	if config.Authorization, err = env.Credentials(options.KeycloakFile); err != nil {
		return nil, err
	}
	cluster, err := segment.NewCluster(config, cmp.Or(options.Logger, slog.Default()))
	if err != nil {
		return nil, err
	}
	s := &Store{cluster: cluster, controller: cluster.Controller, leases: lease.NewRegistry(cluster), creations: semaphore.NewWeighted(mostCreations)}
	for part := range s.taggedCreations {
		s.taggedCreations[part] = semaphore.NewWeighted(1)
	}
	return s, nil
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.leases.Close()
	return s.cluster.Close()
}

// OpenReader implements store.Store.
func (s *Store) OpenReader(ctx context.Context, name store.Name) (reader store.Reader, err error) {
	err = s.withByteStream(ctx, name, func(target *segment.Segment) error {
		info, err := target.Info(ctx)
		if err == nil {
			reader = target.NewReader(info)
		}
		return err
	})
	return reader, err
}

// Truncate implements store.Store.
func (s *Store) Truncate(ctx context.Context, name store.Name, head int64) error {
	return s.withByteStream(ctx, name, func(target *segment.Segment) error { return target.Truncate(ctx, head) })
}

// Owned implements store.Store. It stays true for some seconds after an owner is killed.
func (s *Store) Owned(ctx context.Context, name store.Name) (owned bool, err error) {
	err = s.withByteStream(ctx, name, func(target *segment.Segment) (err error) {
		// The stream may have been deleted, which is asked at the same time.
		missing := make(chan error, 1)
		go func() {
			_, err := target.Info(ctx)
			missing <- err
		}()
		if owned = s.leases.Held(target); !owned {
			owned, err = s.leases.Owned(ctx, target)
		}
		return cmp.Or(<-missing, err)
	})
	return owned && err == nil, err
}

// withStream checks a stream's name, retries attempt briefly, and names the stream in the error.
func (s *Store) withStream(ctx context.Context, name store.Name, attempt func() error) error {
	if err := name.Validate(); err != nil {
		return err
	}
	return store.StreamError(name, s.cluster.Retry(ctx, attempt))
}

var errManySegments = fmt.Errorf("%w as a byte stream: it has several segments", store.ErrInvalid)

// withByteStream is withStream on the stream's only segment. The attempt must
// fail with store.ErrNotFound if that is gone, as the name may have a new one.
func (s *Store) withByteStream(ctx context.Context, name store.Name, attempt func(*segment.Segment) error) error {
	return s.withStream(ctx, name, func() error {
		if cached, ok := s.byteStreams.Load(name); ok {
			if err := attempt(cached.(*segment.Segment)); !errors.Is(err, store.ErrNotFound) {
				return err
			}
			s.byteStreams.CompareAndDelete(name, cached)
		}
		ids, err := s.controller.HeadSegments(ctx, name)
		if err != nil {
			return err
		}
		if len(ids) != 1 {
			return errManySegments
		}
		found, _ := s.byteStreams.LoadOrStore(name, s.cluster.Segment(name, ids[0]))
		return attempt(found.(*segment.Segment))
	})
}
