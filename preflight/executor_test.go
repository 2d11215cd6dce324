package preflight_test

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestALookupWaitsForAnEarlierWriteToAnImport(t *testing.T) {
	for _, policy := range []batch.Policy{batch.Segments, batch.Paths, batch.Serial} {
		synctest.Test(t, func(t *testing.T) {
			p := onDisk(t, files{"api/CLAUDE.md": "@../docs/rules.md", "docs/rules.md": "old rules"}, nil)
			slowWrite := func(_ context.Context, call batch.Call) (batch.Output, error) {
				if call.Name != "Write" {
					return batch.Output{}, nil
				}
				time.Sleep(time.Second)
				return batch.Output{}, os.WriteFile(p.path("docs/rules.md").Name, []byte("new rules"), 0o644)
			}
			var prompt preflight.Transcript
			exec, err := batch.New(slowWrite, &batch.Options{Root: p.root, Policy: policy, Sink: &prompt, Locker: new(pathlock.PathMutex)})
			require.NoError(t, err)
			exec.Run(t.Context(), []batch.Call{
				{Name: "Write", Args: []byte(`{"path":"docs/rules.md"}`)},
				{Name: "Read", Args: []byte(`{"path":"api/x"}`)},
			})
			entries := prompt.Take()
			require.Len(t, entries, 1)
			require.Contains(t, entries[0].Text, "new rules")
		})
	}
}
