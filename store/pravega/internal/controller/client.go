// Package controller calls a Pravega controller, which manages names and knows
// where segments live. Each method makes one attempt.
package controller

import (
	"context"
	"crypto/tls"
	"fmt"
	"io/fs"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"reel/store"
)

const service = "/io.pravega.controller.stream.api.grpc.v1.ControllerService/"

// While its segment stores are down, a controller leaves calls waiting.
const (
	queryLimit  = 10 * time.Second
	changeLimit = 30 * time.Second
)

// Config says how to reach a controller.
type Config struct {
	Address string
	// TLS is nil for a plain connection.
	TLS            *tls.Config
	Dial           func(ctx context.Context, address string) (net.Conn, error)
	ConnectTimeout time.Duration
	// Authorization gives the header for a call. It is nil without credentials.
	Authorization func(context.Context) (string, error)
}

// Client is safe for concurrent use.
type Client struct {
	config Config
	conn   *grpc.ClientConn
}

// New connects at the first call, and again whenever it has to.
func New(config Config) (*Client, error) {
	transport := insecure.NewCredentials()
	if config.TLS != nil {
		transport = credentials.NewTLS(config.TLS)
	}
	conn, err := grpc.NewClient("passthrough:///"+config.Address,
		grpc.WithTransportCredentials(transport),
		grpc.WithContextDialer(config.Dial),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(codec{})),
		// The timeout also bounds unacknowledged data, which is how a host that vanished is noticed.
		// Controllers hang up on clients that ping more often than this.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 6 * time.Minute, Timeout: queryLimit}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: config.ConnectTimeout,
		}))
	if err != nil {
		return nil, err
	}
	return &Client{config: config, conn: conn}, nil
}

func (c *Client) Close() error { return c.conn.Close() }

func (c *Client) query(ctx context.Context, method string, request message) (message, error) {
	return c.invoke(ctx, queryLimit, method, request)
}

// change makes a call whose reply is a status: 0 for success, else a key of outcomes.
func (c *Client) change(ctx context.Context, method string, request message, outcomes map[int64]error) error {
	reply, err := c.invoke(ctx, changeLimit, method, request)
	if err != nil {
		return err
	}
	code := reply.integer(1)
	if outcome, known := outcomes[code]; known || code == 0 {
		return outcome
	}
	return c.unavailable(fmt.Sprintf("%s failed with status %d", method, code))
}

func (c *Client) invoke(ctx context.Context, limit time.Duration, method string, request message) (message, error) {
	// Were the caller's deadline sent along, the server could report it first, and it would pass for an outage.
	callCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	if c.config.Authorization != nil {
		header, err := c.config.Authorization(ctx)
		if err != nil {
			return nil, err
		}
		callCtx = metadata.AppendToOutgoingContext(callCtx, "authorization", header)
	}
	var reply message
	err := c.conn.Invoke(callCtx, service+method, request, &reply)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reply, c.translate(method, status.Convert(err))
}

func (c *Client) translate(method string, result *status.Status) error {
	switch result.Code() {
	case codes.OK:
		return nil
	case codes.NotFound:
		return store.ErrNotFound
	case codes.Unauthenticated:
		if c.config.Authorization == nil {
			return c.refusal("needs credentials: set pravega_client_auth_method, _username and _password, or KEYCLOAK_SERVICE_ACCOUNT_FILE")
		}
		return c.refusal("did not accept the credentials")
	case codes.PermissionDenied:
		return c.refusal("does not let this account call " + method + " here")
	case codes.DeadlineExceeded:
		return c.unavailable(method + " went unanswered; a segment store may be down")
	case codes.Unavailable:
		return c.unavailable(result.Message())
	case codes.Internal, codes.Unknown, codes.Canceled, codes.Aborted, codes.ResourceExhausted:
		// Among these are a stream that is still being made, and a cluster in recovery.
		return c.unavailable(fmt.Sprintf("%s: %.300s", method, result.Message()))
	default:
		return fmt.Errorf("the Pravega controller %s refused %s: %s", c.config.Address, method, result)
	}
}

func (c *Client) refusal(reason string) error {
	return fmt.Errorf("%w: the Pravega controller %s %s", fs.ErrPermission, c.config.Address, reason)
}

func (c *Client) unavailable(cause string) error {
	return fmt.Errorf("%w: Pravega controller %s: %s", store.ErrUnavailable, c.config.Address, cause)
}
