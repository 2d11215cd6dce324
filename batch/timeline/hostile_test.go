package timeline_test

import (
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
)

func drawHostile(s string) timeline.Timeline {
	var rec timeline.Recorder
	event := batch.Event{Time: time.Unix(1, 0), Position: batch.Position{Batch: 1}, Call: batch.Call{Name: s},
		Access: batch.Access{Reads: []string{s}, Why: s}, Waits: []batch.Wait{{Cause: batch.Cause(s), Path: s}}}
	for _, event.Type = range []batch.EventType{batch.EventBegin, batch.EventAdded, batch.EventWaiting} {
		rec.Record(event)
	}
	drawing := rec.Timeline()
	drawing.Title = s
	return drawing
}

func TestHostileNamesAreShownAsText(t *testing.T) {
	for name, shown := range map[string]string{
		"\x1b[2J\a":         `\x1b[2J\a`,
		"a\r\nb\u009b":      `a\r\nb\u009b`,
		"\u202egpj.\u2066":  `\u202egpj.\u2066`,
		"\xff\x00\uffff":    `\xff\x00\uffff`,
		`<script>&"%d]]>`:   `<script>&"%d]]>`,
		"caf\u00e9\u65e5\"": "caf\u00e9\u65e5\"",
	} {
		text, _ := svgText(t, drawHostile(name))
		assert.Contains(t, text, "#0 "+shown+" "+shown)
		assert.Contains(t, drawHostile(name).String(), "#0 "+shown+" "+shown)
		assert.Contains(t, text, "barrier: "+shown)
	}
}

func FuzzAnyNameStaysText(f *testing.F) {
	for _, seed := range []string{"", "/", "\x1b]0;x\a", "</text><a/>", "\u2028", strings.Repeat("\xf0\x9f/", 500)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		drawing := drawHostile(s)
		picture, _ := svgText(t, drawing)
		assert.LessOrEqual(t, strings.Count(drawing.String(), "\n"), 4)
		for _, text := range []string{picture, drawing.String()} {
			require.True(t, utf8.ValidString(text))
			require.Equal(t, -1, strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }))
		}
	})
}
