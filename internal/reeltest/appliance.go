package reeltest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Appliance is a running `reel serve`.
type Appliance struct {
	*Process
	// URL has no trailing slash, and Token is the admin's.
	URL, Token string
	// Env points reel, as a server or as its client, at this appliance's store, state and token.
	Env []string

	args []string
}

// Serve starts an appliance on a free port, with further arguments for `reel serve`. It has a state
// folder and a system scope of its own, so that tests can share a Pravega. It is killed when the test ends.
func Serve(t testing.TB, st Store, args ...string) *Appliance {
	token := "reel_" + rand.Text()
	env := append([]string{"REEL_TOKEN=" + token, "REEL_RTSP_LISTEN=127.0.0.1:0", "REEL_STATE_DIR=" + t.TempDir(), "REEL_SYSTEM_SCOPE=" + st.Scope + "-system"}, st.Env...)
	return (&Appliance{Token: token, Env: env, args: args}).Again(t)
}

// Again starts another server with the same store, state and arguments, and any further ones.
func (a *Appliance) Again(t testing.TB, args ...string) *Appliance {
	next := *a
	next.Process = Start(t, Reel(t, a.Env, append(append([]string{"serve", "--listen", "127.0.0.1:0"}, a.args...), args...)...))
	next.URL = next.Await(t, `serving at (\S+)\n`)[1]
	return &next
}

// Command prepares a reel command that talks to this server.
func (a *Appliance) Command(t testing.TB, args ...string) *exec.Cmd {
	return Reel(t, append([]string{"REEL_SERVER=" + a.URL}, a.Env...), args...)
}

// Reply is a whole HTTP reply.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes a request, with further headers as names and values in turn. It follows no redirect.
func Send(t testing.TB, method, url, body string, headers ...string) Reply {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	client := http.Client{Timeout: Patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	reply, err := client.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	if reply.Header.Get("Content-Type") == "text/event-stream" { // it has no end
		return Reply{reply.StatusCode, reply.Header, ""}
	}
	content, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return Reply{reply.StatusCode, reply.Header, string(content)}
}

// Do makes a request as the admin.
func (a *Appliance) Do(t testing.TB, method, path, body string) Reply {
	t.Helper()
	return Send(t, method, a.URL+path, body, "Authorization", "Bearer "+a.Token)
}

// JSON is Do for a request that must succeed. It decodes the reply, unless into is nil.
func (a *Appliance) JSON(t testing.TB, method, path, body string, into any) {
	t.Helper()
	reply := a.Do(t, method, path, body)
	require.Less(t, reply.Status, http.StatusMultipleChoices, "%s %s: %s", method, path, reply.Body)
	if into != nil {
		require.NoError(t, json.Unmarshal([]byte(reply.Body), into))
	}
}

// Apply applies manifests.
func (a *Appliance) Apply(t testing.TB, manifests string) {
	t.Helper()
	a.JSON(t, http.MethodPost, "/api/v1/apply", manifests, nil)
}

// CameraManifest is one document. Further fields of spec.camera go as in `subPath: "/small"`.
func CameraManifest(scope, name, url string, fields ...string) string {
	return fmt.Sprintf("---\nkind: CameraRecorderPipeline\nmetadata: {name: %q, namespace: %q}\nspec:\n  camera: {%s}\n",
		name, scope, strings.Join(append(fields, fmt.Sprintf("url: %q", url)), ", "))
}

// Record adds a camera, as CameraManifest describes it, and waits until it is being recorded.
func (a *Appliance) Record(t testing.TB, scope, name, url string, fields ...string) {
	t.Helper()
	a.Apply(t, CameraManifest(scope, name, url, fields...))
	a.AwaitState(t, scope, "cameras", name, "recording")
}

// AwaitState waits until one of the cameras or pipelines is in a state, and returns the reason.
func (a *Appliance) AwaitState(t testing.TB, scope, kinds, name, state string) (reason string) {
	t.Helper()
	Eventually(t, name+" to be "+state, func() bool {
		var found struct {
			Status struct{ State, Reason string }
		}
		a.JSON(t, http.MethodGet, "/api/v1/scopes/"+scope+"/"+kinds+"/"+name, "", &found)
		reason = found.Status.Reason
		return found.Status.State == state
	})
	return reason
}

// SignInURL signs a browser in as the admin, and leads it to the front page.
func (a *Appliance) SignInURL(t testing.TB) string {
	var ticket struct{ URL string }
	a.JSON(t, http.MethodPost, "/api/v1/tickets", "", &ticket)
	return ticket.URL
}

// NewToken makes a token with a role in one scope, or in "*".
func (a *Appliance) NewToken(t testing.TB, scope, role string) string {
	var made struct{ Token string }
	a.JSON(t, http.MethodPost, "/api/v1/tokens", fmt.Sprintf(`{"name": %q, "roles": {%q: %q}}`, role+"-"+rand.Text()[:8], scope, role), &made)
	return made.Token
}

// Link signs a link to a stream for a JSON body, which may be empty. It returns the playlist's URL and the query alone.
func (a *Appliance) Link(t testing.TB, scope, stream, body string) (url, query string) {
	var link struct{ URL, Query string }
	a.JSON(t, http.MethodPost, "/api/v1/scopes/"+scope+"/streams/"+stream+"/links", body, &link)
	return link.URL, link.Query
}
