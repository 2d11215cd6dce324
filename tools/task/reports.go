package task

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

// reportsLocked hands the model the reports that are ready, as many as fit in half of
// the batch's budget. The others stay unread, for the next TaskWait.
func (m *member) reportsLocked(ctx context.Context, delegates []*delegate, ifNone string) batch.Output {
	budget := m.team.base.Budget
	var parts []string
	given := make(map[*delegate]string)
	size, held := 0, 0
	for _, d := range delegates {
		part := d.withReport(m.team.opts.MaxReport)
		size += len(part)
		switch {
		case d.State == Running:
		case budget > 0 && size > budget/2 && len(given) > 0:
			held++
			continue
		case !d.read:
			d.read, given[d] = true, part
		}
		parts = append(parts, part)
	}
	if held > 0 {
		parts = append(parts, fmt.Sprintf("[%d more reports are ready and did not fit. Call TaskWait again for them.]", held))
	}
	if m.dropped > 0 {
		parts = append(parts, fmt.Sprintf("[The reports of %d older tasks were dropped unread, as too many were waiting.]", m.dropped))
		m.dropped = 0
	}
	batch.OnSeen(ctx, func(result batch.Result) { m.unreadCut(given, result) })
	return batch.Output{Text: cmp.Or(strings.Join(parts, "\n\n"), ifNone), Value: statusesLocked(delegates)}
}

// unreadCut takes back the reports that the budget kept from the model after all. One
// that was alone in its result would be cut again, so it stays read.
func (m *member) unreadCut(given map[*delegate]string, result batch.Result) {
	if result.Budget == 0 || len(given) == 1 {
		return
	}
	text := result.Text()
	m.team.mu.Lock()
	defer m.team.mu.Unlock()
	for d, part := range given {
		d.read = strings.Contains(text, part)
	}
}

func listingLocked(delegates []*delegate) batch.Output {
	lines := make([]string, len(delegates))
	for i, d := range delegates {
		lines[i] = d.String()
	}
	return batch.Output{Text: cmp.Or(strings.Join(lines, "\n"), "There are no tasks."), Value: statusesLocked(delegates)}
}
