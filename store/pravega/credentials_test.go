package pravega_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/pravega"
	"reel/store/pravega/pravegatest"
)

const (
	certPathVariable = "pravega_client_tls_cert_path"
	methodVariable   = "pravega_client_auth_method"
	userVariable     = "pravega_client_auth_username"
	passwordVariable = "pravega_client_auth_password"
)

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

// connectWith changes some of the server's variables.
func (f *fixture) connectWith(changes variables) *pravega.Store {
	return f.connect(pravega.Options{Getenv: func(name string) string {
		if value, changed := changes[name]; changed {
			return value
		}
		return f.server.Getenv(name)
	}})
}

func TestRefusalsNameTheAddressAndTheCause(t *testing.T) {
	t.Parallel()
	f := newFixture(t, pravegatest.Secure(t))
	for cause, changes := range map[string]variables{
		"needs credentials":              {methodVariable: ""},
		"did not accept the credentials": {passwordVariable: "hunter2"},
		"unknown authority":              {certPathVariable: ""},
	} {
		err := f.connectWith(changes).CreateScope(f.ctx, f.scope)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, strings.TrimPrefix(f.server.URI, "tls://"))
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestReadOnlyAccountWithATokenAndAFolderOfCertificates(t *testing.T) {
	t.Parallel()
	f := newFixture(t, pravegatest.Secure(t))
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "..data"), 0o700))
	require.NoError(t, os.Symlink(f.server.Getenv(certPathVariable), filepath.Join(folder, "ca.crt")))
	token := base64.StdEncoding.EncodeToString([]byte("viewer:" + f.server.Getenv(passwordVariable)))
	viewer := f.connectWith(variables{certPathVariable: folder, "pravega_client_auth_token": token})

	name := f.create("stream", 1)
	owned, err := viewer.Owned(f.ctx, name)
	require.NoError(t, err)
	require.False(t, owned)
	require.NoError(t, f.write(f.writer(f.direct, name), "seen"))
	owned, err = viewer.Owned(f.ctx, name)
	require.NoError(t, err)
	require.True(t, owned)
	require.NoError(t, store.ReadFull(f.ctx, f.reader(viewer, name), make([]byte, 4), 0))
	_, err = viewer.OpenTable(f.ctx, name)
	require.NoError(t, err)

	_, err = viewer.OpenWriter(f.ctx, name)
	require.ErrorIs(t, err, fs.ErrPermission)
	require.ErrorIs(t, viewer.Truncate(f.ctx, name, 1), fs.ErrPermission)
	require.ErrorIs(t, viewer.Seal(f.ctx, name), fs.ErrPermission)
}

// keycloak is a token endpoint. It numbers the tokens that it trades.
type keycloak struct{ issued atomic.Int64 }

func (k *keycloak) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	form := r.PostFormValue
	switch {
	case r.URL.Path != "/auth/realms/plant/protocol/openid-connect/token":
		http.NotFound(w, r)
	case form("grant_type") == "client_credentials" && form("client_id") == "cameras" && form("client_secret") == "s3&cr=t":
		fmt.Fprint(w, `{"access_token": "own", "expires_in": 300}`)
	case form("grant_type") == "urn:ietf:params:oauth:grant-type:uma-ticket" &&
		form("audience") == "pravega-controller" && r.Header.Get("Authorization") == "Bearer own":
		fmt.Fprintf(w, `{"access_token": "traded-%d", "expires_in": 1}`, k.issued.Add(1))
	default:
		http.Error(w, `{"error": "unauthorized_client"}`, http.StatusUnauthorized)
	}
}

// bearerGate stands in for the plug-in that a controller needs to take Keycloak's
// tokens. It passes calls on to the real controller, and notes the last token.
func bearerGate(t *testing.T, controller string, last *atomic.Int64) string {
	h2c := new(http.Protocols)
	h2c.SetUnencryptedHTTP2(true)
	forward := &httputil.ReverseProxy{
		Transport: &http.Transport{Protocols: h2c},
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", controller },
	}
	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var number int64
		if _, err := fmt.Sscanf(r.Header.Get("Authorization"), "Bearer traded-%d", &number); err != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		last.Store(number)
		forward.ServeHTTP(w, r)
	}))
	gate.Config.Protocols = h2c
	gate.Start()
	t.Cleanup(gate.Close)
	return gate.Listener.Addr().String()
}

func TestKeycloak(t *testing.T) {
	f := plainFixture(t)
	endpoint := httptest.NewServer(new(keycloak))
	defer endpoint.Close()
	account := func(secret string) string {
		file := filepath.Join(t.TempDir(), "keycloak.json")
		text := "\uFEFF{\"realm\": \"plant\",\r\n\"auth-server-url\": %q, \"resource\": \"cameras\", \"credentials\": {\"secret\": %q}}"
		require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, text, endpoint.URL+"/auth/", secret), 0o600))
		return file
	}
	var lastToken atomic.Int64
	gate, good, bad := bearerGate(t, strings.TrimPrefix(f.server.URI, "tcp://"), &lastToken), account("s3&cr=t"), account("hunter2")
	open := func(file string, env variables) *pravega.Store {
		client, err := pravega.Open(f.ctx, gate, pravega.Options{KeycloakFile: file, Getenv: env.get})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, client.Close()) })
		return client
	}

	client, name := open(good, variables{"KEYCLOAK_SERVICE_ACCOUNT_FILE": bad}), f.create("stream", 1)
	require.NoError(t, f.write(f.writer(client, name), "signed in"))
	first := lastToken.Load()
	f.eventually("the token is renewed", func() bool { return client.CreateScope(f.ctx, f.scope) == nil && lastToken.Load() > first })
	require.NoError(t, open("", variables{methodVariable: "Bearer", "pravega_client_auth_keycloak": good}).CreateScope(f.ctx, f.scope))

	err := open("", variables{"KEYCLOAK_SERVICE_ACCOUNT_FILE": bad}).CreateScope(f.ctx, f.scope)
	require.ErrorIs(t, err, fs.ErrPermission)
	require.ErrorContains(t, err, endpoint.URL)
	require.ErrorContains(t, err, "unauthorized_client")
	require.NotContains(t, err.Error(), "hunter2")
}

func TestSettingsAreCheckedOnOpening(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "empty.json")
	require.NoError(t, os.WriteFile(empty, []byte("{}"), 0o600))
	for _, c := range []struct {
		uri  string
		env  variables
		want string
	}{
		{uri: "127.0.0.1:1"}, {uri: "pravegas://localhost:1/"}, {uri: "SSL://[::1]:1"}, {uri: "tcps://localhost:1\r\n"},
		{uri: "localhost", want: "tcp://host:port"},
		{uri: "http://localhost:1", want: "tcp://host:port"},
		{uri: "tcp://localhost:65536", want: "tcp://host:port"},
		{uri: "tcp://admin:hunter2@localhost:1", want: "put credentials in"},
		{"tls://localhost:1", variables{certPathVariable: empty}, "no PEM certificate"},
		{"tls://localhost:1", variables{certPathVariable: empty + "x"}, "no such file"},
		{"localhost:1", variables{methodVariable: "Basic", passwordVariable: "hunter2"}, userVariable},
		{"localhost:1", variables{methodVariable: "Digest"}, "Basic or Bearer"},
		{"localhost:1", variables{"KEYCLOAK_SERVICE_ACCOUNT_FILE": empty}, "credentials.secret"},
	} {
		client, err := pravega.Open(t.Context(), c.uri, pravega.Options{Getenv: c.env.get})
		if c.want == "" {
			require.NoError(t, err, c.uri)
			require.NoError(t, client.Close())
			continue
		}
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
