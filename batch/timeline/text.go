package timeline

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	barCells      = 32
	maxLabelCells = 56
)

// String draws the timeline for a terminal, a line for each batch and call.
// It uses no color or other escapes. A call that ran fills at least one cell.
func (t Timeline) String() string {
	var out strings.Builder
	if t.Title != "" {
		fmt.Fprintln(&out, plain(t.Title))
	}
	if len(t.rows) == 0 {
		return out.String() + "no batches\n"
	}
	labels, width := make([]string, len(t.rows)), 0
	for i := range t.rows {
		labels[i] = strings.Repeat(" ", t.rows[i].indent()) + clip(t.label(&t.rows[i]), maxLabelCells)
		width = max(width, utf8.RuneCountInString(labels[i]))
	}
	// The bars come first, so wide or right-to-left names cannot shift them.
	fmt.Fprintf(&out, "0%*s\n", barCells+1, duration(t.length))
	var used [len(looks)]bool
	for i := range t.rows {
		r := &t.rows[i]
		line := fmt.Sprintf("|%s| %-*s  %s", t.bar(r, &used), width, labels[i], strings.Join(t.notes(r), "; "))
		fmt.Fprintln(&out, strings.TrimRight(line, " "))
	}
	var legend []string
	for p, look := range looks {
		if used[p] {
			legend = append(legend, string(look.glyph)+" "+look.name)
		}
	}
	if len(legend) > 0 {
		fmt.Fprintln(&out, strings.Join(legend, "  "))
	}
	return out.String()
}

func (t Timeline) bar(r *row, used *[len(looks)]bool) string {
	cell := func(at time.Time) int { return int(math.Round(t.fraction(at, t.length) * barCells)) }
	cells := slices.Repeat([]rune{' '}, barCells)
	next := 0
	for _, s := range r.spans {
		from, to := max(cell(s.from), next), cell(s.to)
		if s.phase == running {
			from = min(from, barCells-1)
			to = max(to, from+1)
		}
		for i := from; i < to; i++ {
			cells[i], used[s.phase.drawn()] = looks[s.phase.drawn()].glyph, true
		}
		next = max(next, to)
	}
	return string(cells)
}
