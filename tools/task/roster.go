package task

import (
	"fmt"
	"slices"
)

// These keep and search the list of one member's delegates.

func statusesLocked(delegates []*delegate) []Status {
	all := make([]Status, len(delegates))
	for i, d := range delegates {
		all[i] = d.Status
	}
	return all
}

func countSettledLocked(delegates []*delegate) (n int) {
	for _, d := range delegates {
		if d.State != Running {
			n++
		}
	}
	return n
}

// findLocked returns m's delegates with the given ids or, without ids, those that match.
func (m *member) findLocked(ids []string, match func(*delegate) bool) ([]*delegate, error) {
	if len(ids) == 0 {
		return slices.DeleteFunc(slices.Clone(m.delegates), func(d *delegate) bool { return !match(d) }), nil
	}
	left := make(map[string]*delegate, len(m.delegates)) // nil once it has been found
	for _, d := range m.delegates {
		left[d.ID] = d
	}
	var found []*delegate
	for _, id := range ids {
		d, ok := left[id]
		if !ok {
			return nil, fmt.Errorf("you have no task %.100q; TaskList shows those that are running and the last %d that settled", id, m.team.opts.MaxSettled)
		}
		if d != nil {
			found, left[id] = append(found, d), nil
		}
	}
	return found, nil
}

// evictLocked makes room for one more settled record. It drops those whose reports were
// read. Unread ones go only when there are ten times the limit.
func (m *member) evictLocked() {
	limit := m.team.opts.MaxSettled
	for settled := countSettledLocked(m.delegates); settled >= limit; settled-- {
		i := slices.IndexFunc(m.delegates, func(d *delegate) bool { return d.read })
		if i < 0 && settled/10 < limit {
			return
		}
		if i < 0 {
			i = slices.IndexFunc(m.delegates, func(d *delegate) bool { return d.State != Running })
			m.dropped++
		}
		m.delegates = slices.Delete(m.delegates, i, i+1)
	}
}
