package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

func basic(name, password string) []string {
	return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))}
}

func get(t *testing.T, url string, headers ...string) reeltest.Reply {
	return reeltest.Send(t, http.MethodGet, url, "", headers...)
}

func cookieOf(t *testing.T, reply reeltest.Reply) []string {
	cookie, err := http.ParseSetCookie(reply.Header.Get("Set-Cookie"))
	require.NoError(t, err, reply.Body)
	assert.True(t, cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode)
	return []string{"Cookie", cookie.Name + "=" + cookie.Value}
}

func signIn(t *testing.T, a *reeltest.Appliance, name, password string, headers ...string) reeltest.Reply {
	return reeltest.Send(t, http.MethodPost, a.URL+"/api/v1/session", fmt.Sprintf(`{"name": %q, "password": %q}`, name, password), headers...)
}

func TestSessionsLastUntilTheyAreEnded(t *testing.T) {
	t.Parallel()
	a := reeltest.Serve(t, reeltest.Folder(t))
	status := func(headers ...string) int { return get(t, a.URL+"/scopes", headers...).Status }
	assert.Contains(t, refused(t, a, "short\n", "users", "set", "ada", "--role", "yard=viewer"), "8 to 256 characters")
	reel(t, a, "first password\r\n", "users", "set", "ada", "--role", "yard=viewer", "--role", "dock=operator")
	assert.Regexp(t, `ada +dock=operator,yard=viewer`, reel(t, a, "", "users"))
	token := strings.TrimSpace(reel(t, a, "", "tokens", "create", "script", "--role", "*=viewer", "--expires", "1d"))
	laptop, phone := cookieOf(t, signIn(t, a, "Ada", "first password")), cookieOf(t, signIn(t, a, "ada", "first password"))

	a.Stop(t)
	a = a.Again(t)
	for _, credentials := range [][]string{laptop, phone, basic("ada", "first password"), basic("any", token), basic(token, ""), basic("admin", a.Token)} {
		assert.Equal(t, http.StatusOK, status(credentials...))
	}
	assert.Equal(t, http.StatusNoContent, reeltest.Send(t, http.MethodDelete, a.URL+"/api/v1/session", "", laptop...).Status)
	assert.Equal(t, []int{401, 200}, []int{status(laptop...), status(phone...)})

	renewed := cookieOf(t, reeltest.Send(t, http.MethodPut, a.URL+"/api/v1/session/password", `{"current": "first password", "new": "second password"}`, phone...))
	assert.Equal(t, []int{401, 401, 200}, []int{status(phone...), status(basic("ada", "first password")...), status(renewed...)})
	reel(t, a, "", "users", "delete", "ada")
	reel(t, a, "second password", "users", "set", "ada", "--role", "yard=viewer")
	reel(t, a, "", "tokens", "delete", "script")
	assert.Equal(t, []int{401, 401}, []int{status(renewed...), status(basic("any", token)...)})

	link := strings.TrimSpace(reel(t, a, "", "sign-in"))
	assert.NotContains(t, link, a.Token)
	assert.Equal(t, http.StatusOK, status(cookieOf(t, get(t, link))...))
	assert.Empty(t, get(t, link+"A").Header.Get("Set-Cookie"))
	assert.NotContains(t, a.Stderr(), "second password")
}

func TestGuessingIsLimitedAndOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	a := reeltest.Serve(t, reeltest.Folder(t))
	a.JSON(t, http.MethodPut, "/api/v1/users/ada", `{"password": "the right one", "roles": {"*": "admin"}}`, nil)
	cookie := cookieOf(t, signIn(t, a, "", a.Token))
	for _, foreign := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://" + closedPort(t)}} {
		assert.Equal(t, http.StatusForbidden, reeltest.Send(t, http.MethodDelete, a.URL+"/api/v1/users/ada", "", append(foreign, cookie...)...).Status)
		assert.Equal(t, http.StatusForbidden, get(t, a.URL+"/scopes", append(foreign, cookie...)...).Status)
		assert.Equal(t, http.StatusForbidden, signIn(t, a, "ada", "the right one", foreign...).Status)
	}
	own := get(t, a.URL+"/scopes", append(cookie, "Origin", a.URL)...)
	assert.Equal(t, http.StatusOK, own.Status)
	assert.Empty(t, own.Header.Get("Access-Control-Allow-Origin"))

	guesses := 0
	for ; guesses < 30 && signIn(t, a, "", "a guess", "X-Forwarded-For", fmt.Sprint("127.0.1.", guesses)).Status == http.StatusUnauthorized; guesses++ {
		continue
	}
	assert.True(t, guesses >= 10 && guesses < 30, "%d guesses", guesses)
	// A guess may have been earned meanwhile, which this spends.
	reeltest.Eventually(t, "a refusal", func() bool {
		return get(t, a.URL+"/scopes", basic("", "a guess")...).Status == http.StatusTooManyRequests
	})
	assert.Equal(t, http.StatusOK, get(t, a.URL+"/scopes", cookie...).Status)
	assert.Contains(t, reel(t, a, "", "audit"), "failed to sign in")
}

func TestAnAdminOfAScopeStaysInIt(t *testing.T) {
	t.Parallel()
	a := reeltest.Serve(t, reeltest.Folder(t))
	a.JSON(t, http.MethodPut, "/api/v1/users/boss", `{"password": "long enough", "roles": {"yard": "viewer", "dock": "admin"}}`, nil)
	yard := []string{"Authorization", "Bearer " + a.NewToken(t, "yard", "admin")}
	for call, want := range map[[3]string]int{
		{"POST", "/tokens", `{"name": "a", "roles": {"yard": "admin"}}`}:                        201,
		{"POST", "/tokens", `{"name": "b", "roles": {"yard": "admin", "dock": "viewer"}}`}:      403,
		{"POST", "/tokens", `{"name": "c", "roles": {"*": "viewer"}}`}:                          403,
		{"POST", "/tokens", `{"name": "d", "roles": {"yard": "king"}}`}:                         400,
		{"POST", "/tokens", `{"name": "e", "roles": {}}`}:                                       400,
		{"PUT", "/users/boss", `{"password": "taken over", "roles": {"yard": "viewer"}}`}:       403,
		{"DELETE", "/users/boss", ""}:                                                           403,
		{"POST", "/apply", secretManifest("yard", "a", "b") + secretManifest("dock", "a", "b")}: 403,
		{"PUT", "/scopes/yard/secrets/a", secretManifest("dock", "a", "b")}:                     400,
	} {
		assert.Equal(t, want, reeltest.Send(t, call[0], a.URL+"/api/v1"+call[1], call[2], yard...).Status, call)
	}
	assert.Equal(t, "[]", a.Do(t, http.MethodGet, "/api/v1/secrets", "").Body)
	assert.NotContains(t, get(t, a.URL+"/api/v1/users", yard...).Body+get(t, a.URL+"/api/v1/audit", yard...).Body, "boss")
}

func TestALinkShowsOneRangeOfOneStreamForATime(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	footage := past(t, st, st.Name("gate"))
	past(t, st, st.Name("door"))
	a := reeltest.Serve(t, st)
	at := func(frame int) string { return footage.Time(frame).UTC().Format(time.RFC3339) }
	maker := a.Command(t, "link", "yard/gate", "--begin", at(100), "--end", at(150))
	maker.Env = append(maker.Env, "REEL_TOKEN="+reel(t, a, "", "tokens", "create", "maker", "--role", "yard=viewer"))
	link := strings.TrimSpace(reeltest.Output(t, maker))
	_, query, _ := strings.Cut(link, "?")

	decoded := reeltest.Output(t, exec.Command(reeltest.Tool(t, "ffmpeg"), "-v", "error", "-i", link, "-f", "framecrc", "-"))
	assert.Equal(t, 50, strings.Count(decoded, "\n0,"))
	vlc := reeltest.Play(t, "VLC", link)
	vlc.AwaitFrame(t, 105)
	vlc.Kill()
	assert.Equal(t, "*", get(t, link, "Origin", "http://"+closedPort(t)).Header.Get("Access-Control-Allow-Origin"))
	stream := "/scopes/yard/streams/gate/"
	whole := regexp.MustCompile(`(?m)^media/.*$`).FindAllString(a.Do(t, http.MethodGet, stream+"m3u8", "").Body, -1)
	for _, path := range []string{stream + whole[0], stream + whole[len(whole)-1], stream + "live.m3u8", "/scopes/yard/streams/door/m3u8", "/scopes/yard/streams"} {
		assert.Equal(t, http.StatusForbidden, get(t, a.URL+path+"?"+query).Status, path)
	}
	assert.Equal(t, http.StatusUnauthorized, get(t, link[:len(link)-1]).Status)
	assert.Equal(t, http.StatusUnauthorized, get(t, a.URL+"/api/v1/session", "Cookie", strings.Split(cookieOf(t, signIn(t, a, "", a.Token))[1], "=")[0]+strings.TrimPrefix(query, "link")).Status)
	assert.Equal(t, http.StatusOK, get(t, a.URL+stream+"export.mp4?"+query+"&begin="+at(100)+"&end="+at(150)).Status)
	assert.Regexp(t, `(?s)link from token maker .*export.*gate.*made a link to stream gate`, reel(t, a, "", "audit"))

	reel(t, a, "", "tokens", "delete", "maker")
	assert.Equal(t, http.StatusUnauthorized, get(t, link).Status)
	brief := strings.TrimSpace(reel(t, a, "", "link", "yard/gate", "--begin", at(0), "--expires", "6s"))
	reeltest.Eventually(t, "the link to expire", func() bool { return get(t, brief).Status == http.StatusUnauthorized })
}

func TestHTTPSWithHTTP2(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // it has a certificate for 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	a := reeltest.Serve(t, reeltest.Folder(t), "--tls-cert", certFile, "--tls-key", keyFile)

	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	reply, err := client.Post(a.URL+"/api/v1/session", "application/json", strings.NewReader(`{"password": "`+a.Token+`"}`))
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Equal(t, "HTTP/2.0", reply.Proto)
	assert.True(t, reply.Cookies()[0].Secure)

	assert.Contains(t, refused(t, a, "", "get"), "certificate")
	a.Env = append(a.Env, "SSL_CERT_FILE="+certFile)
	assert.Equal(t, "[]\n", reel(t, a, "", "get", "--json"))
	assert.Contains(t, refused(t, a, "", "serve", "--tls-cert", certFile), "--tls-key")
}
