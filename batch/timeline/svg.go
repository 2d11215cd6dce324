package timeline

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Sizes in pixels. The fonts are monospaced so that text can be measured by counting.
const (
	margin     = 20
	rowHeight  = 22
	charWidth  = 7.3
	chartWidth = 420
	gutter     = 14
	minRunning = 2

	maxLabelChars = 44
	maxNoteChars  = 72
)

// The picture paints its own background, so it is legible on a page of either shade.
const style = `<style>
.tl text{font:12px ui-monospace,SFMono-Regular,Menlo,Consolas,"Liberation Mono",monospace;fill:#1f2328}
.tl .title{font-size:14px;font-weight:700}.tl .head{font-weight:700}.tl .dim{fill:#59636e}.tl .alarm{fill:#cf222e}
.tl .card{fill:#fff;stroke:#d1d9e0}.tl .grid{stroke:#e6eaef}.tl .band{fill:#0969da;opacity:.07}
.tl .stream{fill:#b7c0ca}.tl .prepare{fill:#8250df}.tl .wait{fill:#eab64d}.tl .run{fill:#1a8f4a}
.tl .back{fill:#8fd6a8}.tl .total{fill:#0969da}.tl .fail{fill:#cf222e}.tl .ask{fill:#e85aad}
@media (prefers-color-scheme:dark){
.tl text{fill:#e6edf3}.tl .dim{fill:#9198a1}.tl .alarm{fill:#ff7b72}
.tl .card{fill:#0d1117;stroke:#3d444d}.tl .grid{stroke:#232a33}.tl .band{fill:#4493f8;opacity:.11}
.tl .stream{fill:#4b5460}.tl .prepare{fill:#ab7df8}.tl .wait{fill:#b98a2b}.tl .run{fill:#3fb950}
.tl .back{fill:#23663a}.tl .total{fill:#4493f8}.tl .fail{fill:#f85149}.tl .ask{fill:#db61a2}}
</style>
`

// WriteSVG draws the timelines one above the other, on one scale, as an SVG
// document that follows the viewer's light or dark scheme. It has no script and
// refers to no other file. Each row's tooltip has the text that did not fit.
// The only errors are those of w.
func WriteSVG(w io.Writer, timelines ...Timeline) error {
	p := newPicture(timelines)
	for _, t := range timelines {
		p.panel(t)
	}
	p.legend()
	height := p.y + margin - 4
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" class="tl" role="img" aria-label="Timeline of tool calls" `+
		`width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">`+"\n%s"+
		`<rect class="card" x=".5" y=".5" width="%d" height="%d" rx="8"/>`+"\n%s</svg>\n",
		p.width, height, style, p.width-1, height-1, p.body.Bytes())
	return err
}

type picture struct {
	body     bytes.Buffer
	axis     time.Duration
	chartX   float64
	width, y int
	used     [len(looks)]bool
}

func newPicture(timelines []Timeline) *picture {
	p := &picture{y: margin - 4}
	labels, notes, titles := 16, 16, 0
	for _, t := range timelines {
		p.axis, titles = max(p.axis, t.length), max(titles, cellsOf(plain(t.Title)))
		for i := range t.rows {
			r := &t.rows[i]
			labels = max(labels, r.indent()+cellsOf(clip(t.label(r), maxLabelChars)))
			notes = max(notes, cellsOf(clip(strings.Join(t.notes(r), "; "), maxNoteChars)))
		}
	}
	p.chartX = margin + float64(labels)*charWidth + gutter
	p.width = int(max(p.chartX+chartWidth+gutter+float64(notes)*charWidth, margin+float64(titles)*charWidth*14/12)) + margin
	return p
}

// cellsOf errs on the wide side for scripts that a monospaced font may lack.
func cellsOf(s string) int {
	cells := utf8.RuneCountInString(s)
	for _, r := range s {
		if r >= 0x1100 && !unicode.IsPunct(r) {
			cells++
		}
	}
	return cells
}

func (p *picture) panel(t Timeline) {
	if t.Title != "" {
		p.text("title", margin, plain(t.Title))
		p.y += rowHeight + 2
	}
	if len(t.rows) == 0 {
		p.text("dim", margin, "no batches")
		p.y += rowHeight
		return
	}
	p.grid(len(t.rows))
	for i := range t.rows {
		p.row(t, &t.rows[i], t.rows[i+1:])
	}
	p.y += rowHeight + 10
}

// grid draws the ticks behind the next rows, and their times below.
func (p *picture) grid(rows int) {
	step, bottom := tickStep(p.axis), p.y+rows*rowHeight
	for i := range p.axis/step + 1 {
		x := p.chartX + chartWidth*float64(i*step)/float64(max(p.axis, 1))
		fmt.Fprintf(&p.body, `<path class="grid" d="M%.1f %dV%d"/><text class="dim" x="%.1[1]f" y="%[4]d" text-anchor="middle">%s</text>`+"\n",
			x, p.y, bottom+3, bottom+16, duration(i*step))
	}
}

// tickStep returns a round step that cuts axis into at most seven parts.
func tickStep(axis time.Duration) time.Duration {
	unit := time.Nanosecond
	if axis > 2*time.Minute {
		unit = time.Minute
	}
	for ; ; unit *= 10 {
		for _, step := range []time.Duration{unit, 2 * unit, 5 * unit} {
			if axis/step < 7 {
				return step
			}
		}
	}
}

func (p *picture) row(t Timeline, r *row, later []row) {
	label, notes := t.label(r), strings.Join(t.notes(r), "; ")
	labelClass, noteClass := "name", "dim"
	if r.number > 0 {
		labelClass, noteClass = "head", "head"
	}
	if r.failed() || r.broke || r.number > 0 && r.warned {
		noteClass = "alarm"
	}
	fmt.Fprintf(&p.body, "<g><title>%s</title>", html.EscapeString(label+": "+notes))
	p.text(labelClass, margin+float64(r.indent())*charWidth, clip(label, maxLabelChars))
	for _, s := range r.spans {
		x := p.chartX + chartWidth*t.fraction(s.from, p.axis)
		width := p.chartX + chartWidth*t.fraction(s.to, p.axis) - x
		class := looks[s.phase.drawn()].class
		if s.phase == running {
			width = max(width, minRunning)
			if r.failed() {
				class = "fail"
			}
		}
		if width < 0.5 {
			continue
		}
		if s.phase == toolWait && r.depth == 0 {
			p.rect("band", x, p.y, width, (1+rowsUnder(later))*rowHeight)
		}
		p.bar(s.phase.drawn(), class, x, width)
	}
	p.text(noteClass, p.chartX+chartWidth+gutter, clip(notes, maxNoteChars))
	p.body.WriteString("</g>\n")
	p.y += rowHeight
}

// rowsUnder counts the rows before the next outermost batch.
func rowsUnder(later []row) int {
	n := 0
	for n < len(later) && later[n].depth > 0 {
		n++
	}
	return n
}

// bar draws the phases in which a call does nothing thin, so that color is not the only cue.
func (p *picture) bar(ph phase, class string, x, width float64) {
	height := 14
	switch ph {
	case streaming:
		height = 2
	case waiting, asking, toolWait:
		height = 6
	}
	p.rect(class, x, p.y+(rowHeight-height)/2, width, height)
	p.used[ph] = true
}

func (p *picture) legend() {
	x := float64(margin)
	for ph, look := range looks {
		if p.used[ph] {
			p.bar(phase(ph), look.class, x, 18)
			p.text("dim", x+24, look.name)
			x += 24 + float64(len(look.name)+3)*charWidth
		}
	}
	p.y += rowHeight
}

func (p *picture) rect(class string, x float64, y int, width float64, height int) {
	fmt.Fprintf(&p.body, `<rect class="%s" x="%.1f" y="%d" width="%.1f" height="%d" rx="1.5"/>`, class, x, y, width, height)
}

// text is given only strings that went through plain, which leaves nothing that XML forbids.
func (p *picture) text(class string, x float64, s string) {
	fmt.Fprintf(&p.body, `<text class="%s" x="%.1f" y="%d">%s</text>`, class, x, p.y+15, html.EscapeString(s))
}
