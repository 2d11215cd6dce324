package einobatch_test

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

var errNo = errors.New("no")

func TestBeforeRejectsRewritesAndStops(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		opts := relaytest.Options(t)
		opts.Before = relaytest.Meddle
		calls := relaytest.Calls("Edit a 0", "Edit b 1", "Edit a 2", "Read a", "Edit a 4")
		got, err := run(t.Context(), schedule(t, toolsOf(kind, newFiles().Run), opts), calls)
		require.NoError(t, err)
		assert.Equal(t, `no|ok|not run: Before changed the tool from "Edit" to "Read", which eino does not allow|a=1|not run: the batch was stopped`, got)
	})
}

func TestAfterChangesResultsAndClearsErrors(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		opts := relaytest.Options(t)
		opts.After = func(_ context.Context, result *batch.Result) {
			result.Output.Text, result.Err = strings.ToUpper(result.Text()), nil
		}
		config := toolsOf(kind, func(_ context.Context, name, _ string) (string, error) {
			if name == "Edit" {
				return "", errNo
			}
			return "text", nil
		})
		got, err := run(t.Context(), schedule(t, config, opts), relaytest.Calls("Edit a", "Read a"))
		require.NoError(t, err)
		assert.Equal(t, "NO|TEXT", got)
	})
}

type picture struct {
	fake
	data []byte
}

func (p picture) InvokableRun(context.Context, *schema.ToolArgument, ...tool.Option) (*schema.ToolResult, error) {
	image := &schema.ToolOutputImage{MessagePartCommon: schema.MessagePartCommon{Base64Data: new(base64.StdEncoding.EncodeToString(p.data)), MIMEType: "image/png"}}
	return &schema.ToolResult{Parts: []schema.ToolOutputPart{{Type: schema.ToolPartTypeImage, Image: image}}}, nil
}

func TestAfterKeepsAnImageBesideNewText(t *testing.T) {
	opts := relaytest.Options(t)
	opts.After = func(_ context.Context, result *batch.Result) { result.Output.Text = "a dot" }
	config := schedule(t, compose.ToolsNodeConfig{Tools: []tool.BaseTool{picture{fake{name: "Read"}, relaytest.PNG(t, 1, 1)}}}, opts)
	node, err := compose.NewToolNode(t.Context(), &config)
	require.NoError(t, err)
	message := response(relaytest.Calls("Read a"))
	results, err := node.Invoke(einobatch.WithResponse(t.Context(), message), message)
	require.NoError(t, err)
	assert.Equal(t, "a dot", summary(results))
	assert.Equal(t, "image/png", results[0].UserInputMultiContent[1].Image.MIMEType)
}

func TestResultsAreOnesThatAProviderTakes(t *testing.T) {
	config := toolsOf("enhanced invokable", func(context.Context, string, string) (string, error) { return "", nil })
	config.Tools = append(config.Tools, picture{fake{name: "wide"}, relaytest.PNG(t, 9000, 10)}, picture{fake{name: "damaged"}, []byte("x")})
	node, err := compose.NewToolNode(t.Context(), new(schedule(t, config, nil)))
	require.NoError(t, err)
	message := response(relaytest.Calls("wide", "damaged", "Read a"))
	results, err := node.Invoke(einobatch.WithResponse(t.Context(), message), message)
	require.NoError(t, err)
	assert.Regexp(t, `^\[a picture of 9000x10 .*\]\|\[left out[^|]*\]\|\(no output\)$`, summary(results))
	data, err := base64.StdEncoding.DecodeString(*results[0].UserInputMultiContent[1].Image.Base64Data)
	require.NoError(t, err)
	assert.Equal(t, 2000, relaytest.Width(t, data))
	assert.Len(t, results[1].UserInputMultiContent, 1)
}

func TestToolsErrorFailsTheRun(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		config := toolsOf(kind, func(context.Context, string, string) (string, error) { return "", errNo })
		_, err := run(t.Context(), schedule(t, config, nil), relaytest.EditEditRead())
		assert.ErrorIs(t, err, errNo)
	})
}

func TestToolsPanicFailsTheRun(t *testing.T) {
	config := toolsOf("invokable", func(context.Context, string, string) (string, error) { panic("oops") })
	_, err := runNode(t.Context(), schedule(t, config, nil), relaytest.EditEditRead())
	assert.ErrorContains(t, err, "panic: oops")
}

func TestCancellationStartsNothingMore(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		ctx, cancel := context.WithTimeout(t.Context(), delay/2)
		defer cancel()
		files, start := newFiles(), time.Now()
		_, err := run(ctx, schedule(t, toolsOf(kind, files.Run), nil), relaytest.EditEditRead())
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, delay/2, time.Since(start))
		time.Sleep(time.Minute)
		assert.Empty(t, files.Text("a"))
	})
}

func TestResponseThatEinoRejectsRunsNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		files := newFiles()
		config := toolsOf(kind, files.Run)
		config.ToolArgumentsHandler = func(_ context.Context, _, arguments string) (string, error) {
			if strings.Contains(arguments, "bad") {
				return "", errNo
			}
			return strings.ReplaceAll(arguments, "b", "a"), nil
		}
		config = schedule(t, config, nil)
		_, err := run(t.Context(), config, relaytest.Calls("Edit a x", "unknown"))
		require.ErrorContains(t, err, "not found")
		_, err = run(t.Context(), config, relaytest.Calls("Edit a x", "Read bad"))
		require.ErrorIs(t, err, errNo)
		got, err := run(t.Context(), config, relaytest.Calls("Edit b 1", "Read a"))
		require.NoError(t, err)
		assert.Equal(t, "ok|a=1", got)
	})
}

var dropFirst = compose.ToolMiddleware{Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
	return func(ctx context.Context, input *compose.ToolInput) (*compose.ToolOutput, error) {
		if input.CallID == "0" {
			return &compose.ToolOutput{Result: "dropped"}, nil
		}
		return next(ctx, input)
	}
}}

func TestCallThatAMiddlewareDropsHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := toolsOf("invokable", newFiles().Run)
		config.ToolCallMiddlewares = []compose.ToolMiddleware{dropFirst}
		config = schedule(t, config, nil)
		got, err := loops["react"](t.Context(), config, relaytest.EditEditRead())
		require.NoError(t, err)
		assert.Equal(t, "dropped|ok|a=2", got)

		config.ToolCallMiddlewares = slices.Insert(config.ToolCallMiddlewares, 0, dropFirst)
		_, err = loops["react"](t.Context(), config, relaytest.EditEditRead())
		assert.ErrorContains(t, err, "call Schedule once, after")
	})
}

func TestMisuseFailsBeforeAnyToolRuns(t *testing.T) {
	files := new(relaytest.Files)
	config := schedule(t, toolsOf("invokable", files.Run), nil)
	a, err := react.NewAgent(t.Context(), &react.AgentConfig{ToolCallingModel: script(relaytest.EditEditRead()), ToolsConfig: config})
	require.NoError(t, err)
	_, err = a.Generate(t.Context(), prompt)
	require.ErrorContains(t, err, "add einobatch.Handler()")

	_, err = runNode(t.Context(), schedule(t, config, nil), relaytest.EditEditRead())
	require.ErrorContains(t, err, "call Schedule once")

	config.ToolArgumentsHandler = nil
	_, err = runNode(t.Context(), config, relaytest.EditEditRead())
	require.ErrorContains(t, err, "call Schedule once")
	assert.Empty(t, files.Text("a"))

	assert.Error(t, einobatch.Schedule(nil, nil))
	assert.Error(t, einobatch.Schedule(&config, &batch.Options{Limit: -1}))
}

func TestEventsAreDeliveredBeforeTheRunEnds(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		var last batch.EventType
		opts := relaytest.Options(t)
		opts.OnEvent = func(e batch.Event) {
			time.Sleep(time.Second)
			last = e.Type
		}
		_, err := run(t.Context(), schedule(t, toolsOf(kind, newFiles().Run), opts), relaytest.EditEditRead())
		require.NoError(t, err)
		assert.Equal(t, batch.EventEnd, last)
	})
}

func TestRetriedStreamGivesOnlyItsLastAttempt(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		opts := relaytest.Options(t)
		opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				_, _ = next(ctx, call)
				return next(ctx, call)
			}
		}
		opts.After = func(context.Context, *batch.Result) {}
		got, err := run(t.Context(), schedule(t, toolsOf(kind, newFiles().Run), opts), relaytest.Calls("Read a"))
		require.NoError(t, err)
		assert.Equal(t, "a=", got)
	})
}
