package controller

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"

	"reel/store"
)

// Access is what a delegation token allows.
type Access int64

const (
	// noAccess asks for no token, which lets a read-only account look segments up.
	noAccess  Access = 1
	Read      Access = 3
	ReadWrite Access = 5
)

func accessTo(name store.Name, access Access) message {
	return streamInfo(name).withInt(3, int64(access))
}

func segmentID(name store.Name, id int64) message {
	return message{}.withBytes(1, streamInfo(name)).withInt(2, id)
}

// Range is a segment with the upper end of its share of the routing keys, in (0, 1].
type Range struct {
	ID     int64
	MaxKey float64
}

// CurrentSegments lists the writable segments by rising key. A sealed stream has none.
func (c *Client) CurrentSegments(ctx context.Context, name store.Name) ([]Range, error) {
	reply, err := c.query(ctx, "getCurrentSegments", accessTo(name, noAccess))
	var ranges []Range
	for _, item := range reply.list(1) {
		ranges = append(ranges, Range{ID: item.child(1).integer(2), MaxKey: item.double(3)})
	}
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.MaxKey, b.MaxKey) })
	return ranges, err
}

// HeadSegments lists the segments that the stream starts with.
func (c *Client) HeadSegments(ctx context.Context, name store.Name) ([]int64, error) {
	reply, err := c.query(ctx, "getSegments", message{}.withBytes(1, accessTo(name, noAccess)))
	var ids []int64
	for _, item := range reply.list(1) {
		ids = append(ids, item.child(1).integer(2))
	}
	return ids, err
}

// Successors lists the segments that took over a segment's keys when the stream scaled.
func (c *Client) Successors(ctx context.Context, name store.Name, id int64) ([]int64, error) {
	reply, err := c.query(ctx, "getSegmentsImmediatelyFollowing", segmentID(name, id))
	var ids []int64
	for _, item := range reply.list(1) {
		ids = append(ids, item.child(1).child(1).integer(2))
	}
	return ids, err
}

// Host gives the address of the segment store that serves a segment, or would.
func (c *Client) Host(ctx context.Context, name store.Name, id int64) (string, error) {
	reply, err := c.query(ctx, "getURI", segmentID(name, id))
	return net.JoinHostPort(reply.text(1), strconv.FormatInt(reply.integer(2), 10)), err
}

// DelegationToken is empty if the cluster needs none.
func (c *Client) DelegationToken(ctx context.Context, name store.Name, access Access) (string, error) {
	reply, err := c.query(ctx, "getDelegationToken", accessTo(name, access))
	return reply.text(1), err
}
