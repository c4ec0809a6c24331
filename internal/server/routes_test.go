package server_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/internal/reeltest"
	"reel/internal/server"
	"reel/store"
)

// need is who may use a route.
type need int

const (
	anyone need = iota
	// watchAny admits every account and link, and watchOne those for the stream. A link cannot list its scope.
	watchAny
	watchOne
	watchScope
	viewerAnywhere
	operatorAnywhere
	adminAnywhere
	viewer
	operator
	admin
	viewerOfAll
	adminOfAll
)

var (
	inScope  = []string{"viewer", "operator", "admin", "viewer of all", "operator of all", "admin of all"}
	accounts = append([]string{"admin elsewhere"}, inScope...)
	callers  = append([]string{"nobody", "wrong token", "link", "link elsewhere"}, accounts...)
)

var admitted = map[need][]string{
	anyone:           callers,
	watchAny:         append([]string{"link", "link elsewhere"}, accounts...),
	watchOne:         append([]string{"link"}, inScope...),
	watchScope:       inScope,
	viewerAnywhere:   accounts,
	operatorAnywhere: {"operator", "admin", "operator of all", "admin of all", "admin elsewhere"},
	adminAnywhere:    {"admin", "admin of all", "admin elsewhere"},
	viewer:           inScope,
	operator:         {"operator", "admin", "operator of all", "admin of all"},
	admin:            {"admin", "admin of all"},
	viewerOfAll:      {"viewer of all", "operator of all", "admin of all"},
	adminOfAll:       {"admin of all"},
}

type route struct {
	need need
	// status is what those who are admitted get.
	status      int
	query, body string
}

// routes has every route. All in scope yard is named "hush", which no outsider may hear of.
func routes(nowhere string, footage reeltest.Footage) map[string]route {
	const v1, scope, stream = " /api/v1", " /api/v1/scopes/:scope", " /scopes/:scope/streams/:stream"
	camera, pipeline, secret := stoppedManifests(nowhere)
	times := fmt.Sprintf(`"begin": %q, "end": %q`, footage.Time(0).UTC().Format(time.RFC3339), footage.Time(10).UTC().Format(time.RFC3339))
	all := map[string]route{
		"GET /ishealthy": {anyone, 200, "", ""}, "GET /metrics": {viewerOfAll, 200, "", ""},
		"GET /assets/*file": {anyone, 404, "", ""},

		"GET" + v1 + "/openapi.yaml":      {anyone, 200, "", ""},
		"GET" + v1 + "/event.schema.json": {anyone, 200, "", ""},
		"POST" + v1 + "/session":          {anyone, 200, "", `{"password": "` + matrixToken + `"}`},
		"GET" + v1 + "/sign-in":           {anyone, 303, "", ""},
		"GET" + v1 + "/session":           {viewerAnywhere, 200, "", ""},
		"DELETE" + v1 + "/session":        {viewerAnywhere, 204, "", ""},
		"PUT" + v1 + "/session/password":  {viewerAnywhere, 400, "", ""},
		"POST" + v1 + "/tickets":          {viewerAnywhere, 200, "", ""},
		"GET" + v1 + "/status":            {viewerAnywhere, 200, "", ""},
		"GET" + v1 + "/scopes":            {viewerAnywhere, 200, "", ""},
		"GET" + v1 + "/cameras":           {viewerAnywhere, 200, "", ""},
		"GET" + v1 + "/pipelines":         {operatorAnywhere, 200, "", ""},
		"GET" + v1 + "/secrets":           {operatorAnywhere, 200, "", ""},
		"POST" + v1 + "/apply":            {operator, 200, "", camera},
		"GET" + v1 + "/audit":             {adminAnywhere, 200, "", ""},
		"GET" + v1 + "/users":             {adminAnywhere, 200, "", ""},
		"PUT" + v1 + "/users/:name":       {admin, 200, "", `{"roles": {"yard": "operator"}}`},
		"DELETE" + v1 + "/users/:name":    {admin, 204, "", ""},
		"GET" + v1 + "/tokens":            {adminAnywhere, 200, "", ""},
		"POST" + v1 + "/tokens":           {admin, 409, "", `{"name": "hush", "roles": {"yard": "viewer"}}`},
		"DELETE" + v1 + "/tokens/:name":   {admin, 204, "", ""},

		"POST" + scope + "/probe":                 {operator, 200, "", camera},
		"GET" + scope + "/streams":                {viewer, 200, "", ""},
		"DELETE" + scope + "/streams/:stream":     {admin, 204, "", ""},
		"POST" + scope + "/streams/:stream/links": {viewer, 201, "", ""},
		"GET" + scope + "/clips":                  {viewer, 200, "", ""},
		"POST" + scope + "/clips":                 {operator, 409, "", `{"name": "hush", "stream": "hush", ` + times + `}`},
		"DELETE" + scope + "/clips/:name":         {operator, 204, "", ""},
		"GET" + scope + "/webhooks":               {admin, 200, "", ""},
		"PUT" + scope + "/webhooks/:name":         {admin, 200, "", `{"url": "http` + strings.TrimPrefix(nowhere, "rtsp") + cameraPassword + `", "query": "class=nothing"}`},
		"DELETE" + scope + "/webhooks/:name":      {admin, 204, "", ""},

		"GET" + scope + "/events":            {watchOne, 200, "camera=hush", ""},
		"GET" + scope + "/events/counts":     {watchOne, 200, "camera=hush&window=1m", ""},
		"GET" + scope + "/events/detections": {watchOne, 200, "camera=hush", ""},
		"GET" + scope + "/events/live":       {watchOne, 200, "camera=hush", ""},

		"GET" + v1 + "/recordings":                     {watchAny, 200, "", ""},
		"GET" + v1 + "/frames":                         {watchAny, 426, "", ""},
		"GET" + scope + "/streams/:stream/timeline":    {watchOne, 200, "", ""},
		"GET" + scope + "/streams/:stream/preview.mp4": {watchOne, 200, "", ""},
		"GET /scopes":                   {watchAny, 200, "", ""},
		"GET /static/gap-5s.mp4":        {watchAny, 200, "", ""},
		"GET /scopes/:scope/streams":    {watchScope, 200, "", ""},
		"GET" + stream + "/media":       {watchOne, 400, "begin=1&end=0", ""},
		"HEAD" + stream + "/export.mp4": {watchOne, 200, "", ""},
	}
	for _, page := range []string{"/", "/player", "/wall", "/search", "/clips", "/console/*page"} {
		all["GET "+page] = route{anyone, 200, "", ""}
	}
	for _, file := range []string{"/m3u8", "/live.m3u8", "/export.mp4"} {
		all["GET"+stream+file] = route{watchOne, 200, "", ""}
	}
	for _, folder := range []string{"/media", "/part", "/init", "/gap", "/gap-init"} {
		all["GET"+stream+folder+"/:file"] = route{watchOne, 400, "", ""}
	}
	for _, kind := range []struct {
		path, manifest string
		read, write    need
	}{{"/cameras", camera, viewer, operator}, {"/pipelines", pipeline, operator, adminOfAll}, {"/secrets", secret, operator, operator}} {
		one := scope + kind.path + "/:name"
		all["GET"+scope+kind.path], all["GET"+one] = route{kind.read, 200, "", ""}, route{kind.read, 200, "", ""}
		all["PUT"+one], all["DELETE"+one] = route{kind.write, 200, "", kind.manifest}, route{kind.write, 204, "", ""}
		if kind.manifest != secret {
			all["POST"+one+"/start"], all["POST"+one+"/stop"] = route{kind.write, 204, "", ""}, route{kind.write, 204, "", ""}
			all["GET"+one+"/logs"] = route{operator, 200, "", ""}
		}
	}
	return all
}

const matrixToken = "the-admin-token-of-this-test"

func stoppedManifests(nowhere string) (camera, pipeline, secret string) {
	return reeltest.CameraManifest("yard", "hush", nowhere) + "  state: Stopped\n  pravega: {stream: hush-too}\n",
		pipelineManifest("yard", "hush", "true", "state: Stopped"), secretManifest("yard", "hush", cameraPassword)
}

// startHere runs the server in this process, which lets a test list its routes.
func startHere(t *testing.T, st reeltest.Store, publicRead bool) (*server.Server, *reeltest.Appliance) {
	s, err := server.Start(t.Context(), server.Config{
		Listen: "127.0.0.1:0", StoreURI: strings.TrimPrefix(st.Env[0], "PRAVEGA_CONTROLLER_URI="), StateDir: t.TempDir(),
		AdminToken: matrixToken, PublicRead: publicRead, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s, &reeltest.Appliance{URL: s.URL(), Token: matrixToken}
}

func describedBy(t *testing.T, a *reeltest.Appliance) *openapi3.T {
	description, err := openapi3.NewLoader().LoadFromData([]byte(get(t, a.URL+"/api/v1/openapi.yaml").Body))
	require.NoError(t, err)
	require.NoError(t, description.Validate(t.Context()))
	// A field that a reply has and the description lacks must be noticed.
	for name, schema := range description.Components.Schemas {
		if name != "Roles" {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return description
}

func operationOf(description *openapi3.T, name string) *openapi3.Operation {
	method, pattern, _ := strings.Cut(name, " ")
	if item := description.Paths.Value(regexp.MustCompile(`:(\w+)`).ReplaceAllString(pattern, "{$1}")); item != nil {
		return item.GetOperation(method)
	}
	return nil
}

func TestTheDescriptionHasEveryRouteAndItsRole(t *testing.T) {
	t.Parallel()
	s, a := startHere(t, reeltest.Folder(t), false)
	description, expected, described := describedBy(t, a), routes("", reeltest.Footage{}), 0
	require.ElementsMatch(t, s.Routes(), slices.Collect(maps.Keys(expected)), "each route needs a row in routes, and an entry in openapi.yaml")
	roles := map[need]any{
		watchAny: "viewer", watchOne: "viewer", watchScope: "viewer", viewerAnywhere: "viewer", viewer: "viewer", viewerOfAll: "viewer *",
		operatorAnywhere: "operator", operator: "operator", adminAnywhere: "admin", admin: "admin", adminOfAll: "admin *",
	}
	for name, r := range expected {
		isPage := r.need == anyone && !strings.Contains(name, "/api/") && name != "GET /ishealthy"
		if operation := operationOf(description, name); !isPage && assert.NotNil(t, operation, name) {
			described++
			assert.Equal(t, roles[r.need], operation.Extensions["x-role"], name)
		}
	}
	for _, item := range description.Paths.Map() {
		described -= len(item.Operations())
	}
	assert.Zero(t, described, "the description has routes that the server lacks")
}

type matrix struct {
	*reeltest.Appliance
	store       store.Store
	footage     reeltest.Footage
	nowhere     string
	routes      map[string]route
	description *openapi3.T
}

// restore brings back what a route has deleted or started. What still exists is refused, harmlessly.
func (m *matrix) restore(t *testing.T, name string) {
	camera, pipeline, secret := stoppedManifests(m.nowhere)
	m.Apply(t, camera+pipeline+secret)
	if name == "" || strings.HasSuffix(name, ":stream") {
		require.NoError(t, m.footage.Record(t.Context(), m.store, store.Name{Scope: "yard", Stream: "hush"}, [2]int{0, 20}))
		reeltest.WriteEvents(t, m.store, store.Name{Scope: "yard", Stream: "hush-events"}, reeltest.Seen(m.footage.Epoch, "1", "person", event.Parked))
	}
	if name == "" || strings.Contains(name, "/users/") {
		m.JSON(t, http.MethodPut, "/api/v1/users/hush", `{"password": "long enough", "roles": {"yard": "viewer"}}`, nil)
	}
	if name == "" || strings.Contains(name, "/webhooks/") {
		m.JSON(t, http.MethodPut, "/api/v1/scopes/yard/webhooks/hush", m.routes["PUT /api/v1/scopes/:scope/webhooks/:name"].body, nil)
	}
	m.Do(t, http.MethodPost, "/api/v1/tokens", m.routes["POST /api/v1/tokens"].body)
	m.Do(t, http.MethodPost, "/api/v1/scopes/yard/clips", m.routes["POST /api/v1/scopes/:scope/clips"].body)
}

func TestEveryRouteAgainstEveryRoleAndAnotherScope(t *testing.T) {
	t.Parallel()
	for _, public := range []bool{false, true} {
		t.Run(fmt.Sprint("PublicRead=", public), func(t *testing.T) {
			t.Parallel()
			st := reeltest.Folder(t)
			m := &matrix{store: st, footage: past(t, st, store.Name{Scope: "dock", Stream: "open"}), nowhere: "rtsp://" + closedPort(t) + "/"}
			_, m.Appliance = startHere(t, st, public)
			m.routes, m.description = routes(m.nowhere, m.footage), describedBy(t, m.Appliance)
			m.restore(t, "")
			tokens := map[string]string{"wrong token": "reel_hush_wrong", "admin elsewhere": m.NewToken(t, "dock", "admin")}
			for _, role := range []string{"viewer", "operator", "admin"} {
				tokens[role], tokens[role+" of all"] = m.NewToken(t, "yard", role), m.NewToken(t, "*", role)
			}
			links := map[string]string{}
			_, links["link"] = m.Link(t, "yard", "hush", "")
			_, links["link elsewhere"] = m.Link(t, "dock", "open", "")
			for _, name := range slices.Sorted(maps.Keys(m.routes)) {
				for _, caller := range callers {
					m.try(t, name, caller, tokens[caller], links[caller], public)
				}
			}
		})
	}
}

func (m *matrix) try(t *testing.T, name, caller, token, link string, public bool) {
	r, what := m.routes[name], name+" as "+caller
	method, pattern, _ := strings.Cut(name, " ")
	path := strings.NewReplacer(":scope", "yard", ":stream", "hush", ":name", "hush", ":file", "x.mp4", "*file", "x", "*page", "x").Replace(pattern)
	var headers []string
	if token != "" {
		headers = []string{"Authorization", "Bearer " + token}
	}
	reply := reeltest.Send(t, method, m.URL+path+"?"+r.query+"&"+link, r.body, headers...)

	watching := slices.Contains([]need{watchAny, watchOne, watchScope}, r.need)
	switch {
	case slices.Contains(admitted[r.need], caller) || public && watching:
		assert.Equal(t, r.status, reply.Status, "%s: %.200s", what, reply.Body)
		m.holdAgainstDescription(t, name, reply)
		if reply.Status == http.StatusNoContent {
			m.restore(t, name)
		}
	case caller == "wrong token": // it soon runs out of guesses
		assert.Contains(t, []int{http.StatusUnauthorized, http.StatusTooManyRequests}, reply.Status, what)
	case caller == "nobody" || link != "" && !watching:
		assert.Equal(t, http.StatusUnauthorized, reply.Status, what)
	default:
		assert.Equal(t, http.StatusForbidden, reply.Status, what)
	}
	assert.Equal(t, watching && (public || link != ""), reply.Header.Get("Access-Control-Allow-Origin") == "*", what)
	assert.NotContains(t, reply.Body, cameraPassword, what)
	if isOutsider := caller != "link" && !slices.Contains(inScope, caller); isOutsider && (!public || !watching) {
		assert.NotContains(t, reply.Body, "hush", what)
	}
}

func (m *matrix) holdAgainstDescription(t *testing.T, name string, reply reeltest.Reply) {
	operation := operationOf(m.description, name)
	if operation == nil || reply.Status >= http.StatusBadRequest {
		return
	}
	described := operation.Responses.Status(reply.Status)
	require.NotNil(t, described, "%s answers %d", name, reply.Status)
	if content := described.Value.Content.Get("application/json"); content != nil {
		var value any
		require.NoError(t, json.Unmarshal([]byte(reply.Body), &value), name)
		assert.NoError(t, content.Schema.Value.VisitJSON(value), name)
	}
}
