package anthropicbatch

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

func TestRecordedCallFromCodeNamesItsContainer(t *testing.T) {
	tr := api.Trial().Stream(t, pt.Odd(t, "anthropic-programmatic"))
	require.NoError(t, tr.Err)
	assert.Equal(t, []string{`rollDie {"player":"player1"}`}, tr.Ran())
	assert.Equal(t, pt.Quote(tr.Turn.(Turn).Response.Container.ID), tr.Field(t, "container"))
}

func TestCallFromCodeGetsItsContainerAndOnlyText(t *testing.T) {
	const use = `{"type":"tool_use","id":"1","name":"Fail","input":{},"caller":{"type":"code_execution_20260120","tool_id":"srv"}}`
	contained := pt.Frame(`{"type":"message_delta","delta":{"stop_reason":"tool_use","container":{"id":"box"}}}`)
	tr := (&pt.Trial{API: api, Tool: pt.Picture}).Stream(t, begin, start(0, use), stop(0), contained, done)
	assert.Equal(t, `"box"`, tr.Field(t, "container"))
	assert.NotContains(t, string(tr.Request), pt.PDF)

	var params anthropic.MessageNewParams
	params.Container.OfContainers = &anthropic.ContainerParams{Skills: []anthropic.SkillParams{{SkillID: "pdf"}}}
	tr.Turn.(Turn).AppendTo(&params)
	assert.Equal(t, "box", params.Container.OfContainers.ID.Value)
	assert.Len(t, params.Container.OfContainers.Skills, 1)
}

func TestStreamedCompactionGoesBackWhole(t *testing.T) {
	opened := begin + start(0, `{"type":"compaction","content":"","signature":"s"}`)
	summary := pt.Frame(`{"type":"content_block_delta","index":0,"delta":{"type":"compaction_delta","content":"so <far>","encrypted_content":"e"}}`)
	for reason, more := range map[string]bool{"end_turn": false, "compaction": true} {
		tr := api.Trial().Stream(t, opened, summary, stop(0), because(reason), done)
		require.NoError(t, tr.Err)
		assert.Equal(t, more, tr.More)
		assert.JSONEq(t, `[{"type":"compaction","content":"so <far>","encrypted_content":"e","signature":"s"}]`, tr.Field(t, "messages", 1, "content"))
	}
	assert.Empty(t, api.Trial().Stream(t, opened, stop(0), because("end_turn"), done).Turn.(Turn).Messages)
}

func TestBlankTextKeepsThinkingBlocksApart(t *testing.T) {
	const signed, blank, text = `{"type":"thinking","thinking":"","signature":"s"}`, `{"type":"text","text":""}`, `{"type":"text","text":"So"}`
	stream := begin
	for i, block := range []string{blank, signed, blank, redacted, blank, text} {
		stream += start(i, block) + stop(i)
	}
	assert.JSONEq(t, "["+signed+`,{"type":"text","text":"..."},`+redacted+","+text+"]",
		api.Trial().Stream(t, stream, because("end_turn"), done).Field(t, "messages", 1, "content"))
}

func TestInterruptedTurnDoesNotEndInWhiteSpace(t *testing.T) {
	tr := api.Trial().Stream(t, begin, start(0, `{"type":"text","text":"So\n"}`), stop(0), because("pause_turn"), done)
	assert.Equal(t, `"So"`, tr.Field(t, "messages", 1, "content", 0, "text"))
}

func TestOddIDAndHalfACharacterGoBackAcceptable(t *testing.T) {
	tr := api.Trial().Stream(t, begin, start(0, toolUse("functions.List:0", "List", "{}")), input(0, `{"a":"\ud83d"}`), stop(0), because("tool_use"), done)
	assert.Regexp(t, dialect.ID, tr.Calls[0].ID)
	assert.Equal(t, `{"a":"\ufffd"}`, string(tr.Calls[0].Args))
}

func TestOddArgumentNameIsDeclaredByAPattern(t *testing.T) {
	tools, err := Tools([]batch.Definition{{Name: "find", Schema: []byte(`{"allOf":[{"properties":{"$top":{"type":"integer"},"q":{}}}]}`)}})
	require.NoError(t, err)
	sent, err := json.Marshal(tools)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"name":"find","input_schema":{"type":"object","properties":{"q":{}},"patternProperties":{"^\\$top$":{"type":"integer"}}}}]`, string(sent))
}

func TestToolsetMemberResumes(t *testing.T) {
	const use = `{"type":"tool_use","id":"r","name":"Read","toolset_name":"crm","input":{"id":1}}`
	api.Pauses(t, []string{begin, start(0, redacted), stop(0), start(1, use), stop(1), because("tool_use"), done}, "crm.Read")
}

func TestPicturesThatWereStoredRawMakeRoomToo(t *testing.T) {
	tr := (&pt.Trial{API: api, Tool: pt.Picture}).Stream(t, frames(pt.Script{Calls: []pt.Call{{ID: "1", Name: "Look"}}})...)
	turn := tr.Turn.(Turn)
	params := anthropic.MessageNewParams{Messages: pt.Stored(slices.Repeat(turn.Messages, 95), func(raw json.RawMessage) anthropic.MessageParam {
		return param.Override[anthropic.MessageParam](raw)
	})}
	turn.AppendTo(&params)
	sent, err := json.Marshal(params.Messages)
	require.NoError(t, err)
	assert.Equal(t, 90, bytes.Count(sent, []byte(`"image/png"`)))
	assert.Equal(t, 96, bytes.Count(sent, []byte(`"tool_use_id":"1"`)))
}
