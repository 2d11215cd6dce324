package batch_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

func TestProgressReachesTheHostWhileTheCallRuns(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var texts []string
		var kept context.Context
		r.then("make", func(ctx context.Context, _ batch.Call) {
			kept = ctx
			batch.Progress(ctx, "one")
			batch.Progress(ctx, "two")
			synctest.Wait()
			assert.Equal(t, []string{"one", "two"}, texts)
		})
		r.run(batch.Options{OnEvent: func(event batch.Event) {
			if event.Type == batch.EventProgress {
				texts = append(texts, event.Text)
			}
		}}, bash("make"))
		batch.Progress(kept, "late")
		synctest.Wait()
		assert.Len(t, texts, 2)
	})
}

func TestAFloodOfProgressIsJoinedAndThenDropped(t *testing.T) {
	const line = "a line of output, €€€€€€\n"
	for lines, drops := range map[int]bool{5_000: false, 100_000: true} {
		inBubble(t, func(t *testing.T, r *rig) {
			flooded := make(chan struct{})
			r.then("flood", func(ctx context.Context, _ batch.Call) {
				for range lines {
					batch.Progress(ctx, line)
				}
				batch.Progress(ctx, "end")
				close(flooded)
			})
			var events, dropped int
			var text string
			r.run(batch.Options{OnEvent: func(event batch.Event) {
				<-flooded
				events, dropped, text = events+1, dropped+event.Dropped, text+event.Text
			}}, bash("flood"))
			assert.Less(t, events, 300)
			assert.LessOrEqual(t, len(text), 256<<10)
			assert.Equal(t, drops, dropped > 0)
			assert.Equal(t, lines*len(line)+len("end"), dropped+len(text))
			assert.True(t, strings.HasSuffix(text, line+"end") && utf8.ValidString(text))
		})
	}
}
