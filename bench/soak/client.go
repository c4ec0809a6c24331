package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"reel/recorder"
)

// client watches the appliance, and keeps count of its answers.
type client struct {
	base, token string

	mutex    sync.Mutex
	requests int
	faults   []error
}

// get takes 404 and 410 as answers: a camera may have no video yet, and retention may take a segment.
func (c *client) get(path string) []byte {
	var body []byte
	request, err := http.NewRequest(http.MethodGet, c.base+path, nil)
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+c.token)
		var reply *http.Response
		if reply, err = http.DefaultClient.Do(request); err == nil {
			defer reply.Body.Close()
			body, err = io.ReadAll(reply.Body)
			if status := reply.StatusCode; !slices.Contains([]int{http.StatusOK, http.StatusNotFound, http.StatusGone}, status) {
				err = fmt.Errorf("%d %s", status, body)
			}
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.requests++; err != nil {
		c.faults = append(c.faults, fmt.Errorf("%s: %w", path, err))
	}
	return body
}

// view hops between cameras, live and history.
func (c *client) view(ctx context.Context, cameras []*camera) {
	for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		stream := "/scopes/" + scope + "/streams/" + cameras[rand.IntN(len(cameras))].name + "/"
		playlist := strings.Split(string(c.get(stream+[]string{"live.m3u8", "m3u8"}[rand.IntN(2)])), "\n")
		segments := slices.DeleteFunc(playlist, func(line string) bool { return !strings.HasSuffix(line, ".mp4") })
		for range min(3, len(segments)) {
			c.get(stream + segments[rand.IntN(len(segments))])
		}
	}
}

func (c *client) judge() error {
	log.Printf("Viewers made %d requests, of which %d failed", c.requests, len(c.faults))
	return errors.Join(c.faults[:min(len(c.faults), 10)]...)
}

func (c *client) lostFrames(camera string) (lost int64, err error) {
	var reply struct {
		Status struct{ Recordings []recorder.Status }
	}
	err = json.Unmarshal(c.get("/api/v1/scopes/"+scope+"/cameras/"+camera), &reply)
	for _, recording := range reply.Status.Recordings {
		for _, count := range recording.Lost {
			lost += count
		}
	}
	return lost, err
}
