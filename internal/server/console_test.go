package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/simulator"
)

// picture saves the page in both themes, if REEL_SCREENSHOTS names a folder.
func picture(page *browser.Page, name string) {
	if folder := os.Getenv("REEL_SCREENSHOTS"); folder != "" {
		for _, theme := range []string{"dark", "light"} {
			page.Theme(theme)
			page.Screenshot(filepath.Join(folder, name+"-"+theme+".png"))
		}
	}
}

// fill sets fields by name, given in turn with their values.
func fill(page *browser.Page, within string, fields ...string) {
	for i := 0; i < len(fields); i += 2 {
		page.Fill(within+" [name="+fields[i]+"]", fields[i+1])
	}
}

func submit(page *browser.Page, button string) {
	page.Press(button)
	page.Await(`!document.querySelector("dialog[open]")`)
}

func TestANewUserInTheConsole(t *testing.T) {
	t.Parallel()
	simulated := simulate(t, simulator.Config{Password: cameraPassword})
	a := reeltest.Serve(t, reeltest.Folder(t))
	page := browser.Open(t, a.URL)
	page.Press("Use a token")
	page.AwaitText("main", "Use a name and password")
	fill(page, "main", "password", "not the token")
	page.Press("Sign in")
	page.AwaitText("[role=alert]", "name, password or token")
	picture(page, "sign-in")
	fill(page, "main", "password", a.Token)
	page.Press("Sign in")

	page.Press("Secrets")
	page.AwaitText(".empty", "There are no secrets yet")
	page.Press("Add secret")
	fill(page, "dialog", "name", "login", "username", "user", "password", cameraPassword)
	picture(page, "secret")
	submit(page, "Save")

	page.Press("Cameras")
	page.AwaitText(".empty", "There are no cameras yet")
	page.Press("Add camera")
	fill(page, ".console-sheet", "name", "gate", "url", simulated.URL())
	page.Press("Test connection")
	page.AwaitText("[role=alert]", "it needs a user name and password")
	page.AwaitText("select[name=secret]", "login")
	fill(page, ".console-sheet", "secret", "login")
	page.Press("Test connection")
	page.AwaitText(".notice", "Connected: H.264 320×180")
	assert.False(t, browser.Eval[bool](page, `document.querySelector("form").checkValidity()`), "retention must be chosen")
	fill(page, ".console-sheet", "retention", "days", "days", "7")
	page.AwaitText(".notice", "and holds 7 days")
	page.Resize(1280, 1000)
	picture(page, "camera")
	page.Resize(1280, 800)
	page.Press("Save")
	page.AwaitText("table", "Recording")
	page.AwaitText("table", "Keeps 7 days")
	page.Press("gate")
	page.AwaitMotion(".tile video")

	page.Press("Secrets")
	page.Press("Edit login")
	fill(page, "dialog", "password", "mistyped")
	submit(page, "Save")
	page.Press("Cameras")
	page.AwaitText("table", "wrong user name or password")
	picture(page, "cameras")
	page.Press("Log of gate")
	page.AwaitText("dialog", "camera refused the login")
	picture(page, "log")
	submit(page, "Close")

	page.Press("Stop gate")
	page.AwaitText("table", "Stopped")
	page.Press("Delete gate")
	submit(page, "Delete")
	page.AwaitText(".empty", "There are no cameras yet")
	page.Press("Recordings")
	page.Click(`a[href*="stream=gate"]`)
	page.AwaitFrame(".tile video", nil)

	pipelinesAndUsers(t, page, a)
}

func pipelinesAndUsers(t *testing.T, page *browser.Page, a *reeltest.Appliance) {
	page.Press("Pipelines")
	page.Press("Add pipeline")
	fill(page, "dialog", "name", "nap", "command", "sleep ${SECONDS}")
	picture(page, "pipeline")
	submit(page, "Save")
	page.Press("Start nap")
	fill(page, "dialog", "SECONDS", "600")
	submit(page, "Start")
	page.AwaitText("table", "Running")
	picture(page, "pipelines")

	page.Press("Access")
	page.Press("Add token")
	fill(page, "dialog", "name", "script")
	page.Press("Create")
	page.AwaitElement("[name=takeaway]")
	assert.Equal(t, http.StatusOK, get(t, a.URL+"/scopes", basic("", browser.Eval[string](page, `document.querySelector("[name=takeaway]").value`))...).Status)
	submit(page, "Close")
	page.Press("Add user")
	fill(page, "dialog", "name", "ada", "password", "long enough")
	picture(page, "user")
	submit(page, "Save")
	page.AwaitText("table", "ada")
	picture(page, "access")
	page.Press("Audit")
	page.AwaitText("table", "deleted camera gate")
	picture(page, "audit")

	page.Press("Account")
	page.Press("Sign out")
	page.AwaitText("main", "Sign in to Reel")
	fill(page, "main", "name", "ada", "password", "long enough")
	page.Press("Sign in")
	page.AwaitText("nav", "Cameras")
	assert.NotContains(t, page.Text("nav"), "Secrets")
}

func TestTheDemoShowsLiveVideoAndAPastWithAnOutage(t *testing.T) {
	t.Parallel()
	temporary, data := t.TempDir(), t.TempDir()
	demo := reeltest.Start(t, reeltest.Reel(t, []string{"TMPDIR=" + temporary, "XDG_DATA_HOME=" + data, "PRAVEGA_CONTROLLER_URI=" + data}, "demo", "--listen", "127.0.0.1:0"))
	link := demo.Await(t, `(http://\S+)/api/v1/sign-in\S+\n`)
	page := browser.Open(t, strings.TrimSpace(link[0]))
	assert.Contains(t, browser.Eval[string](page, `fetch("/scopes/demo/streams/gate/m3u8").then(reply => reply.text())`), "gap/")
	page.Click(`a[href*="stream=gate"]`)
	const framesOfHistory = 5 * 60 * 15
	assert.Greater(t, page.AwaitMotion(".tile video"), uint32(framesOfHistory))
	page.Press("Cameras")
	page.AwaitText("table", "kbit/s")
	picture(page, "demo")
	page.Phone()
	picture(page, "phone")

	demo.Stop(t)
	for _, folder := range []string{temporary, data} {
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}
