// Package browser drives the system's Chromium for tests and benchmarks.
//
// Elements are named by CSS selectors. Every method waits for what it needs, and
// fails the test if that does not come.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

// Page is the one tab of a browser with a fresh profile.
type Page struct {
	t   testing.TB
	ctx context.Context

	mutex   sync.Mutex
	console []chromedp.ConsoleMessage
}

// Start launches a browser with a window of 1280 by 800. The test fails if a page
// throws or breaks its content security policy. A failed test logs the page's text and console.
func Start(t testing.TB) *Page {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(reeltest.Tool(t, "chromium")),
		chromedp.StartTimeout(reeltest.Patience),
		chromedp.DisableGPU,
		chromedp.IgnoreCertErrors,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		// The browser's own toolbar, which nobody sees, would start renderers of its own.
		chromedp.Flag("disable-features", "Translate,InitialWebUI,PreloadTopChromeWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	)
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	p := &Page{t: t, ctx: ctx}
	t.Cleanup(func() {
		defer stopBrowser()
		defer closeTab()
		p.report()
	})
	require.NoError(t, chromedp.Do(ctx), "starting Chromium")
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			p.mutex.Lock()
			p.console = append(p.console, message)
			p.mutex.Unlock()
		}
	}()
	p.Resize(1280, 800)
	return p
}

// Open starts a browser at a URL.
func Open(t testing.TB, url string) *Page {
	p := Start(t)
	p.Go(url)
	return p
}

const describePage = `[location.href, document.body.innerText, ...[...document.querySelectorAll("video")].map(v => JSON.stringify({
	state: v.parentElement.dataset.state, ready: v.readyState, seeking: v.seeking, at: v.currentTime,
	buffered: Array.from({length: v.buffered.length}, (_, i) => [v.buffered.start(i), v.buffered.end(i)]),
}))].join("\n")`

func (p *Page) report() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, message := range p.console {
		if message.IsException() || strings.Contains(message.Text, "Content Security Policy") {
			p.t.Errorf("the page is at fault: %s", message)
		}
	}
	if !p.t.Failed() {
		return
	}
	ctx, cancel := context.WithTimeout(p.ctx, reeltest.Patience)
	defer cancel()
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string](describePage))
	p.t.Logf("the page (error: %v): %s\nthe end of its console: %v", err, text, p.console[max(0, len(p.console)-20):])
}

// Run performs a chromedp action.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, reeltest.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(p.t, err)
	return result
}

// Call sends a DevTools command.
func Call[P, R any](p *Page, command cdp.Command[P, R], params P) R {
	p.t.Helper()
	return Run(p, func(ctx context.Context, _ *chromedp.Target) (R, error) { return chromedp.Call(ctx, command, params) })
}

// Eval evaluates JavaScript and awaits its value. Each %s in the script stands for an argument, as JSON.
func Eval[T any](p *Page, script string, args ...any) T {
	p.t.Helper()
	return Run(p, chromedp.Evaluate[T](p.fill(script, args), chromedp.EvalAwaitPromise))
}

func (p *Page) fill(script string, args []any) string {
	for _, arg := range args {
		literal, err := json.Marshal(arg)
		require.NoError(p.t, err)
		script = strings.Replace(script, "%s", strings.ReplaceAll(string(literal), "%", `\u0025`), 1)
	}
	return script
}

// Exec is Eval for a script's effect.
func (p *Page) Exec(script string, args ...any) {
	p.t.Helper()
	Eval[chromedp.Void](p, script, args...)
}

// Await waits until an expression, with arguments as for Eval, is truthy. It outlasts navigation.
func (p *Page) Await(expression string, args ...any) {
	p.t.Helper()
	expression = p.fill(expression, args)
	reeltest.Eventually(p.t, expression, func() bool {
		ctx, cancel := context.WithTimeout(p.ctx, reeltest.Patience)
		defer cancel()
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool](fmt.Sprintf("Boolean(%s)", expression)))
		return err == nil && holds
	})
}

// Go loads a URL.
func (p *Page) Go(url string) {
	p.t.Helper()
	Run(p, chromedp.Navigate(url))
}

// URL is the address that the page now has.
func (p *Page) URL() string { return Eval[string](p, "location.href") }

// AwaitElement waits until an element is visible.
func (p *Page) AwaitElement(selector string) {
	p.t.Helper()
	p.Await(`document.querySelector(%s)?.checkVisibility()`, selector)
}

// AwaitText waits until some element that matches shows the text.
func (p *Page) AwaitText(selector, text string) {
	p.t.Helper()
	p.Await(`[...document.querySelectorAll(%s)].some(e => e.innerText.includes(%s))`, selector, text)
}

// Text is what an element shows.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	p.AwaitElement(selector)
	return Eval[string](p, `document.querySelector(%s).innerText`, selector)
}

// Count is the number of elements that match now.
func (p *Page) Count(selector string) int {
	return Eval[int](p, `document.querySelectorAll(%s).length`, selector)
}

// Downloads makes the browser save files in a new folder, and returns a function
// that waits for a finished file whose name matches a glob.
func (p *Page) Downloads() (await func(glob string) string) {
	folder := p.t.TempDir()
	Call(p, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	return func(glob string) string {
		var found []string
		reeltest.Eventually(p.t, "the download of "+glob, func() bool {
			found, _ = filepath.Glob(filepath.Join(folder, glob)) // a bad pattern matches nothing
			unfinished, _ := filepath.Glob(filepath.Join(folder, "*.crdownload"))
			return len(found) > 0 && len(unfinished) == 0
		})
		return found[0]
	}
}
