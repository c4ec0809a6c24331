package browser

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Box is a rectangle in the window, in CSS pixels.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// At is the point half-way down the box and a fraction of the way across.
func (b Box) At(fraction float64) (x, y float64) { return b.X + b.Width*fraction, b.Y + b.Height/2 }

// Box scrolls an element into view and says where it is.
func (p *Page) Box(selector string) Box {
	p.t.Helper()
	return p.locate(p.fill(`document.querySelector(%s)`, []any{selector}))
}

func (p *Page) locate(element string) Box {
	p.t.Helper()
	p.Await(element + `?.checkVisibility()`)
	return Eval[Box](p, `(e => (e.scrollIntoView({block: "nearest"}), e.getBoundingClientRect().toJSON()))(`+element+`)`)
}

// Click clicks the middle of an element with the mouse.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.ClickAt(p.Box(selector).At(0.5))
}

// Press clicks the enabled button or link with that text or accessible name; in the open dialog, if there is one.
func (p *Page) Press(name string) {
	p.t.Helper()
	p.ClickAt(p.locate(p.fill(`[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("button:enabled, a, summary")]
		.find(e => e.checkVisibility() && [e.ariaLabel, e.textContent.trim()].includes(%s))`, []any{name})).At(0.5))
}

// ClickAt clicks a point in the window.
func (p *Page) ClickAt(x, y float64) { Run(p, chromedp.MouseClickXY(x, y)) }

// Hover moves the mouse to a point.
func (p *Page) Hover(x, y float64) { Run(p, chromedp.MouseEvent(chromedp.MouseMoved, x, y)) }

// Drag drags from one fraction of an element's width to another.
func (p *Page) Drag(selector string, from, to float64) {
	box := p.Box(selector)
	fromX, y := box.At(from)
	toX, _ := box.At(to)
	Run(p, chromedp.DragAndDropXY(fromX, y, toX, y, 4))
}

// Scroll turns the mouse wheel at a point. A positive distance scrolls down.
func (p *Page) Scroll(x, y, pixels float64) {
	// The typed parameters leave out a deltaX of zero, which Chromium requires.
	wheel := cdp.Command[map[string]any, cdp.Empty]{Method: input.CommandDispatchMouseEvent}
	Call(p, wheel, map[string]any{"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels})
}

// Keys types into whatever has the focus. Package chromedp/kb names the special keys.
func (p *Page) Keys(keys string, modifiers ...chromedp.Modifier) {
	Run(p, chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// Fill replaces the value of an input, a text area or a select, and tells the page so.
func (p *Page) Fill(selector, value string) {
	p.t.Helper()
	p.AwaitElement(selector)
	p.Exec(`(e => {
		e.value = %s;
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}));
	})(document.querySelector(%s))`, value, selector)
}
