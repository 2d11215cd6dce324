package einobatch

import (
	"testing"

	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
)

func TestStateOfAnotherShapeIsAnError(t *testing.T) {
	type common struct {
		Input                 *schema.Message
		ExecutedEnhancedTools map[string]*schema.ToolResult
	}
	_, err := readNodeState(&struct {
		common
		ExecutedTools map[string]string
	}{})
	assert.NoError(t, err)
	_, err = readNodeState(&struct {
		common
		Executed map[string]string
	}{})
	assert.ErrorContains(t, err, "no field ExecutedTools")
	_, err = readNodeState(&struct {
		common
		ExecutedTools map[int]string
	}{})
	assert.ErrorContains(t, err, "not supported")
}
