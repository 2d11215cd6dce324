package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

const (
	maxAccountBytes  = 16 << 10
	shortAccount     = 10 // calls; a longer account ends with totals
	samplesOfOutcome = 3  // calls of each tool and status that are listed before any others
)

// account tells the model of the calls that had effects or did not succeed. It comes last
// in the text, and its totals last of all, since a cut by the budget keeps the end.
func (r *run) account(results []batch.Result) string {
	declared := batch.ExecutorOf(r.ctx).Options().Tools
	var samples, failures, others []int
	totals := make(map[string]int)
	for i, result := range results {
		if !didNotSucceed(result) && accessOf(declared, result.Call).onlyReads() {
			continue
		}
		outcome := result.Call.Name + " " + result.Status.String()
		totals[outcome]++
		switch {
		case totals[outcome] <= samplesOfOutcome:
			samples = append(samples, i)
		case result.Status == batch.StatusFailed, result.Status == batch.StatusRejected, result.Status == batch.StatusAbandoned:
			failures = append(failures, i)
		default:
			others = append(others, i)
		}
	}
	// Failures have a claim on the room before effects do, but a thousand failed reads
	// must not hide the one command that ran or was denied.
	notable, lines, room := slices.Concat(samples, failures, others), make(map[int]string), maxAccountBytes
	for _, i := range notable {
		line := r.describe(i, results[i], accessOf(declared, results[i].Call))
		room -= len(line)
		if room < 0 {
			break
		}
		lines[i] = line
	}
	if len(notable) == 0 {
		return ""
	}
	text := []string{"[Calls that had effects or did not succeed:"}
	for _, i := range slices.Sorted(maps.Keys(lines)) {
		text = append(text, lines[i])
	}
	if len(lines) < len(notable) {
		text = append(text, fmt.Sprintf("and %d more.", len(notable)-len(lines)))
	}
	if len(notable) > shortAccount {
		var sums []string
		for _, outcome := range slices.Sorted(maps.Keys(totals)) {
			sums = append(sums, fmt.Sprintf("%d %s", totals[outcome], outcome))
		}
		text = append(text, "In all: "+strings.Join(sums, ", ")+".")
	}
	return strings.Join(text, "\n") + "]"
}

func didNotSucceed(result batch.Result) bool { return result.Status != batch.StatusSucceeded }

func (r *run) describe(index int, result batch.Result, a access) string {
	subject := string(result.Call.Args)
	if len(a.Writes) > 0 && a.Kind == batch.KindWrite {
		subject = strings.Join(a.Writes, " ")
	}
	line := fmt.Sprintf("#%d %s %s: %s", index+1, result.Call.Name, excerpt(subject, 160), result.Status)
	// Of a write, its path and status say all. Any other text may be the only word of a job or a delegate.
	_, looked := r.texts[index]
	if text := excerpt(result.Text(), 300); text != "" && (didNotSucceed(result) || !looked && a.Kind != batch.KindWrite) {
		line += ": " + text
	}
	return line
}

type access batch.Access

func (a access) onlyReads() bool { return a.Kind == batch.KindRead && len(a.Writes) == 0 || a.ReadOnly }

// accessOf returns a barrier for a call that has no declaration, or that its declaration refuses.
func accessOf(declared map[string]batch.Tool, call batch.Call) access {
	defer func() { _ = recover() }() // the executor has made that panic the call's result
	if tool := declared[call.Name]; tool != nil {
		if a, err := tool(call); err == nil {
			return access(a)
		}
	}
	return access{}
}

// excerpt returns the start and the end of text, on one line of about limit bytes.
func excerpt(text string, limit int) string {
	text = strings.TrimSpace(text)
	if len(text) > limit {
		text = clip(text, limit*2/3) + strings.ToValidUTF8(text[len(text)-limit/3:], "")
	}
	return strings.Join(strings.Fields(text), " ")
}

// clip returns the start of text, and marks a cut.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
