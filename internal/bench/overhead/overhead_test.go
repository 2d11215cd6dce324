// Package overhead measures the executor's own cost for each call, beside its peers.
package overhead

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/toolbatch/toolbatch/batch"
)

func noop(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, nil }

// einoNoop does not even decode its arguments.
type einoNoop struct{}

func (einoNoop) Info(context.Context) (*schema.ToolInfo, error) {
	return &schema.ToolInfo{Name: "Read"}, nil
}

func (einoNoop) InvokableRun(context.Context, string, ...tool.Option) (string, error) { return "", nil }

// typedGraph is a ToolsNode as agents use it: in a compiled graph, with a tool that decodes its arguments.
func typedGraph(b *testing.B) compose.Runnable[*schema.Message, []*schema.Message] {
	type args struct {
		FilePath string `json:"file_path"`
	}
	typed, err := utils.InferTool("Read", "", func(context.Context, args) (string, error) { return "", nil })
	require.NoError(b, err)
	node, err := compose.NewToolNode(b.Context(), &compose.ToolsNodeConfig{Tools: []tool.BaseTool{typed}})
	require.NoError(b, err)
	graph, err := compose.NewChain[*schema.Message, []*schema.Message]().AppendToolsNode(node).Compile(b.Context())
	require.NoError(b, err)
	return graph
}

type contender struct {
	name string
	run  func() error
}

// contenders each run the same reads of real files, two folders below the root. The first is eino.
func contenders(b *testing.B, size int) []contender {
	ctx, root := b.Context(), b.TempDir()
	require.NoError(b, os.MkdirAll(filepath.Join(root, "src/pkg"), 0o755))
	message := &schema.Message{Role: schema.Assistant}
	var calls []batch.Call
	for i := range size {
		name := fmt.Sprintf("src/pkg/file%d.go", i)
		require.NoError(b, os.WriteFile(filepath.Join(root, name), nil, 0o644))
		id, args := fmt.Sprint("call_", i), fmt.Sprintf(`{"file_path":%q}`, name)
		calls = append(calls, batch.Call{ID: id, Name: "Read", Args: []byte(args)})
		message.ToolCalls = append(message.ToolCalls, schema.ToolCall{ID: id, Function: schema.FunctionCall{Name: "Read", Arguments: args}})
	}
	node, err := compose.NewToolNode(ctx, &compose.ToolsNodeConfig{Tools: []tool.BaseTool{einoNoop{}}})
	require.NoError(b, err)
	graph := typedGraph(b)
	ours := func(opts batch.Options) func() error {
		opts.Root = root
		exec, err := batch.New(noop, &opts)
		require.NoError(b, err)
		return func() error { return exec.Run(ctx, calls)[size-1].Err }
	}
	return []contender{
		{"eino", func() error {
			_, err := node.Invoke(ctx, message)
			return err
		}},
		{"einograph", func() error {
			_, err := graph.Invoke(ctx, message)
			return err
		}},
		{"errgroup", func() error {
			var group errgroup.Group
			outputs := make([]batch.Output, size)
			for i, call := range calls {
				group.Go(func() (err error) {
					outputs[i], err = noop(ctx, call)
					return err
				})
			}
			return group.Wait()
		}},
		{"nopaths", ours(batch.Options{Tools: map[string]batch.Tool{"Read": batch.Always(batch.KindRead)}})},
		{"segments", ours(batch.Options{})},
		{"paths", ours(batch.Options{Policy: batch.Paths})},
	}
}

// BenchmarkRatio takes turns, so that a change in the machine's speed hits all alike.
// A turn is long enough for each to pay for its own garbage.
func BenchmarkRatio(b *testing.B) {
	const callsInTurn = 12_800
	for _, size := range []int{2, 8, 64} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			all := contenders(b, size)
			spent := make([]time.Duration, len(all))
			for b.Loop() {
				for i, c := range all {
					began := time.Now()
					for range callsInTurn / size {
						if err := c.run(); err != nil {
							b.Fatal(err)
						}
					}
					spent[i] += time.Since(began)
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, c := range all {
				b.ReportMetric(float64(spent[i])/float64(b.N)/callsInTurn, c.name+"-ns/call")
				if i > 0 {
					b.ReportMetric(float64(spent[i])/float64(spent[0]), c.name+"/eino")
				}
			}
		})
	}
}

// BenchmarkAlone runs each contender by itself, for profiles and allocation counts.
func BenchmarkAlone(b *testing.B) {
	for _, size := range []int{8, 64} {
		for _, c := range contenders(b, size) {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := c.run(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
