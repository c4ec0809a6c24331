package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/deepstream/search"
	"reel/index"
	"reel/internal/reeltest"
	"reel/internal/standing"
)

func TestEventsByCommandAndByLink(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	footage, a := past(t, st, st.Name("gate")), reeltest.Serve(t, st)
	second := func(n int) index.Time { return footage.Time(5 * n) }
	assert.Contains(t, refused(t, a, "", "events", "yard/gate"), "no detection events for yard/gate")
	reeltest.WriteEvents(t, st, st.Name("gate-events"), reeltest.Seen(second(1), "1", "car", event.Parked),
		reeltest.Seen(second(5), "2", "person", event.Moving), reeltest.Seen(second(25), "3", "person", event.Moving))
	reeltest.WriteMessages(t, st, st.Name("site"), `{"@timestamp": "hush"}`,
		fmt.Sprintf(`{"@timestamp": %q, "sensorId": "dock", "objects": ["4|0|0|9|9|\u001b[2J"]}`, second(26)))

	for name, run := range map[string]func(...string) *reeltest.Process{
		"server": func(args ...string) *reeltest.Process { return reeltest.Start(t, a.Command(t, args...)) },
		"store":  func(args ...string) *reeltest.Process { return reeltest.Start(t, reeltest.Reel(t, st.Env, args...)) },
	} {
		output := func(line string) (stdout, stderr string) {
			process := run(strings.Fields("events " + line)...)
			require.Zero(t, process.AwaitExit(t), process.Stderr())
			return process.Stdout(), process.Stderr()
		}
		stdout, stderr := output("yard/gate --class person --confidence 0.5 --region 0,0,0.5,0.5 --begin -2h --limit 1")
		assert.Regexp(t, `^BEGIN.*\n\S+ +0s +gate +person +3 +0.80 +120,60,200,120\n$`, stdout, name)
		assert.Contains(t, stderr, "the latest 1", name)
		stdout, stderr = output("list yard/site")
		assert.Contains(t, stdout, `"\x1b[2j"`, name)
		assert.Contains(t, stderr, "skipped 1 of its events", name)
		_, stderr = output("yard --camera gaet")
		assert.Contains(t, stderr, "no detection events", name)
		stdout, _ = output("count yard/gate")
		assert.Regexp(t, `3 +car=1, person=2`, stdout, name)

		feed := run("events", "follow", "yard", "--class", name, "--json")
		feed.Await(t, "waiting for events")
		reeltest.WriteEvents(t, st, st.Name("site"), reeltest.Seen(second(0), "9", name, event.Exit))
		feed.Await(t, `"object":"9"`)
		feed.Stop(t)
	}
	assert.Contains(t, refused(t, a, "", "events", "yard", "--confidence", "80"), "from 0 to 1")
	assert.Contains(t, refused(t, a, "", "events", "yard/gate", "--camera", "dock"), "is a camera already")

	_, link := a.Link(t, "yard", "gate", fmt.Sprintf(`{"begin": %q, "end": %q}`, second(10), second(30)))
	events := a.URL + "/api/v1/scopes/yard/events"
	var found search.Sightings
	require.NoError(t, json.Unmarshal([]byte(get(t, events+"?camera=gate&"+link).Body), &found))
	require.Len(t, found.Sightings, 2)
	parked := found.Sightings[1]
	assert.Equal(t, []index.Time{second(10), second(10), second(30)}, []index.Time{parked.Begin, parked.Time, parked.End})
	assert.Empty(t, found.Problems, "they quote other cameras' events")
	var counts search.Counts
	require.NoError(t, json.Unmarshal([]byte(get(t, events+"/counts?camera=gate&window=20s&begin="+second(0).String()+"&"+link).Body), &counts))
	assert.Equal(t, []search.Count{
		{Begin: second(10), End: second(20), Objects: 1, Classes: map[string]int{"car": 1}},
		{Begin: second(20), End: second(30), Objects: 2, Classes: map[string]int{"car": 1, "person": 1}},
	}, counts.Windows)
	for _, query := range []string{"", "stream=site", "camera=gate&stream=site", "camera=gate&camera=dock", "camera=gate&begin=" + second(40).String()} {
		assert.Equal(t, http.StatusForbidden, get(t, events+"?"+query+"&"+link).Status, query)
	}

	for _, route := range []string{"", "/counts", "/detections", "/live"} {
		assert.Equal(t, http.StatusForbidden, a.Do(t, http.MethodGet, "/api/v1/scopes/yard-system/events"+route, "").Status, route)
	}

	// A topic can be followed before its first event.
	reeltest.WriteMessages(t, st, st.Name("quiet"))
	early := reeltest.Start(t, a.Command(t, "events", "follow", "yard/quiet"))
	early.Await(t, "waiting for events")
	reeltest.WriteEvents(t, st, st.Name("quiet"), reeltest.Seen(second(0), "9", "cat\u202e", event.Moving))
	early.Await(t, `"cat\\u202e"`)
	early.Stop(t)

	// A feed ends with the right to it.
	a.JSON(t, http.MethodPost, "/api/v1/tokens", `{"name": "brief", "roles": {"yard": "viewer"}}`, &struct{ Token *string }{&link})
	command := a.Command(t, "events", "follow", "yard")
	command.Env = append(command.Env, "REEL_TOKEN="+link)
	feed := reeltest.Start(t, command)
	feed.Await(t, "waiting for events")
	a.JSON(t, http.MethodDelete, "/api/v1/tokens/brief", "", nil)
	assert.NotZero(t, feed.AwaitExit(t))
	assert.Contains(t, feed.Stderr(), "revoked")
}

// receiver takes webhooks, unless it is down.
type receiver struct {
	mutex    sync.Mutex
	down     bool
	refusals int
	objects  []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var notification standing.Notification
	body, _ := io.ReadAll(request.Body)
	if r.down || json.Unmarshal(body, &notification) != nil {
		r.refusals++
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.objects = append(r.objects, notification.Object)
}

func (r *receiver) await(t *testing.T, condition func() bool) {
	t.Helper()
	reeltest.Eventually(t, "a webhook", func() bool {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return condition()
	})
}

func TestAStandingQueryReportsEachObjectOnceAcrossRestartsAndNodes(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		hook := &receiver{}
		web := httptest.NewServer(hook)
		t.Cleanup(web.Close)
		start := index.Now().Add(-time.Hour)
		see := func(second int, object, class string, kind event.Kind) {
			reeltest.WriteEvents(t, st, st.Name("site"), reeltest.Seen(start.Add(time.Duration(second)*time.Second), object, class, kind))
		}
		see(0, "earlier", "person", event.Moving)
		first := reeltest.Serve(t, st)
		assert.Contains(t, refused(t, first, "", "events", "webhooks", "set", st.Scope+"/people", "--url", "nowhere"), "http://")
		reel(t, first, "", "events", "webhooks", "set", st.Scope+"/people", "--class", "person", "--url", web.URL+"/s3cret")
		see(1, "a", "person", event.Entry)
		see(2, "a", "person", event.Stopped)
		see(3, "car", "car", event.Entry)

		// Both nodes are up while an object is reported. Then the receiver is down, and the leader stops with one still to send.
		second := first.Again(t, "--node-name", "second")
		listing := reel(t, second, "", "events", "webhooks", st.Scope)
		assert.Contains(t, listing, "class=person")
		assert.NotContains(t, listing+first.Do(t, http.MethodGet, "/api/v1/audit", "").Body, "s3cret")
		see(4, "b", "person", event.Entry)
		hook.await(t, func() bool {
			hook.down = slices.Contains(hook.objects, "b")
			return hook.down
		})
		see(5, "c", "person", event.Entry)
		hook.await(t, func() bool { return hook.refusals > 0 })
		first.Stop(t)
		second.Stop(t)
		see(300, "a", "person", event.Stopped)
		see(301, "b", "person", event.Exit)
		see(302, "d", "person", event.Entry)
		hook.await(t, func() bool {
			hook.down = false
			return true
		})
		again := first.Again(t)
		hook.await(t, func() bool { return slices.Contains(hook.objects, "d") })
		reel(t, again, "", "events", "webhooks", "delete", st.Scope+"/people")
		assert.Contains(t, refused(t, again, "", "events", "webhooks", "delete", st.Scope+"/people"), "not found")
		again.Stop(t)
		assert.Equal(t, []string{"a", "b", "c", "d"}, hook.objects)
		assert.NotContains(t, first.Stderr()+second.Stderr(), "s3cret")
	})
}
